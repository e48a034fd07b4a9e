// The chat page: connects the composer, the outbox, the connection, the transcript and the sidebar.

import { handleActions } from "./actions.js";
import { alertUser } from "./alerts.js";
import { Composer } from "./composer.js";
import { Connection } from "./connection.js";
import "./copy.js";
import { replyEnded } from "./details.js";
import { Draft } from "./draft.js";
import { takeStrandedEdits } from "./editor.js";
import { gettext } from "./i18n.js";
import "./mentions.js";
import { offer } from "./offers.js";
import "./options.js";
import { Outbox } from "./outbox.js";
import "./prompts.js";
import "./share.js";
import "./shortcuts.js";
import { place, placeCurrent, relist } from "./sidebar.js";
import { Transcript } from "./transcript.js";
import { isDeletedHere } from "./undo.js";
import "./viewer.js";

const state = JSON.parse(document.getElementById("state").textContent);
// An edit cannot be taken up again where it stood, so it joins the draft, before that is parked.
addEventListener("pagehide", () => keepEdits({ all: true }));
const draft = new Draft(state.user, state.seq ? state.conversation : "new");
const transcript = new Transcript(state.seq, state.tails, replyEnded);
let stopped = null; // The reply for which Stop was last pressed. The server knows whether it is out of date.
let isSwitching = false;
let hasLeft = false;

const connection = new Connection({
  follow: () => ({ type: "follow", conversation, seq: transcript.seq }),
  isBusy: () => outbox.isBusy,
  onFrame: receive,
  onRestored: () => {
    sendStop();
    outbox.resend();
  },
  onMissed: relist,
  onPutOff: () => (isSwitching = false),
});
const composer = new Composer(draft, state.limits, { onSend: send, onStop: stop });
const outbox = new Outbox(draft, {
  transcript,
  send: (command) => connection.send(command),
  giveBack: (text, files) => composer.restore(text, files),
});
// A first message that was still on its way when the page was left keeps its conversation.
const conversation = draft.outbox[0]?.command.conversation ?? state.conversation;

function command(fields, files) {
  outbox.add({ conversation, ...fields }, files);
}

function send(message, files) {
  command({ type: "send", existing: transcript.seq > 0, temporary: composer.isTemporary, ...message }, files);
}

function switchTo(turn) {
  isSwitching = true;
  connection.send({ type: "switch", conversation, turn, seq: transcript.seq });
}

function stop() {
  stopped = transcript.liveTurn;
  sendStop();
}

function sendStop() {
  if (stopped) connection.send({ type: "stop", conversation, turn: stopped });
}

function receive(frame) {
  if (frame.type === "listed") return place(frame.conversation, frame.row);
  if (frame.type === "relisted") return relist().then(() => connection.catchUp());
  if (frame.type === "accepted") {
    outbox.accepted(frame);
  } else if (frame.type === "refused") {
    if (!frame.busy) alertUser(frame.message);
    outbox.refused(frame);
    if (frame.busy) connection.catchUp();
  } else if (frame.type !== "current") {
    if (!transcript.apply(frame)) return connection.catchUp();
    if (isSwitching && frame.type === "snapshot") [composer.agent, isSwitching] = [transcript.lastPicked, false];
    if (!transcript.liveTurn) stopped = null;
    keepEdits();
    if (frame.type === "snapshot" && !transcript.seq) return leaveDeleted();
    if (frame.row) placeCurrent(conversation, frame.row);
    draft.moveTo(conversation);
  }
  composer.streaming = Boolean(transcript.liveTurn);
  outbox.flush(frame.type);
  if (!outbox.isBusy) document.querySelector("#alerts > [data-until-idle]")?.remove();
}

function keepEdits(options) {
  for (const text of takeStrandedEdits(options)) composer.restore(text, []);
}

function leaveDeleted() {
  if (hasLeft) return;
  hasLeft = true;
  keepEdits({ all: true });
  outbox.takeAllBack();
  if (!isDeletedHere(conversation)) {
    draft.notice = draft.isEmpty ? gettext("That conversation was deleted.") : gettext("That conversation was deleted. What you had not yet sent is still here.");
  }
  draft.handOver("new");
  location.assign("/");
}

addEventListener("deleted", leaveDeleted);
handleActions({ composer, outbox, transcript, send, stop, command, switchTo });
if (state.row) placeCurrent(conversation, state.row);
if (state.at) {
  if (!transcript.reveal(state.at, decodeURIComponent(location.hash.slice(1)))) {
    alertUser(gettext("That message is in another branch. Search again when this reply has ended."));
  }
  history.replaceState(null, "", location.pathname);
  if (state.left) offer(gettext("This is another branch."), gettext("Go back"), () => switchTo(state.left), 60000);
}
if (draft.notice) alertUser(draft.notice);
draft.notice = null;
composer.streaming = Boolean(transcript.liveTurn);
connection.open();
outbox.flush();
