// The chat page: connects the composer, the outbox, the connection and the transcript.

import { alertUser } from "./alerts.js";
import { Composer } from "./composer.js";
import { Connection } from "./connection.js";
import { copyCode } from "./copy.js";
import { replyEnded, showDetails } from "./details.js";
import { Draft } from "./draft.js";
import { loadMoreIn } from "./more.js";
import { Outbox } from "./outbox.js";
import { showInSidebar } from "./sidebar.js";
import { Transcript } from "./transcript.js";

const state = JSON.parse(document.getElementById("state").textContent);
const draft = new Draft(state.user, state.seq ? state.conversation : "new");
const transcript = new Transcript(state.seq, state.tails, replyEnded);
let stopped = null; // The reply for which Stop was last pressed.

const connection = new Connection({
  follow: () => ({ type: "follow", conversation, seq: transcript.seq }),
  isBusy: () => outbox.isBusy,
  onFrame: receive,
  onRestored: () => {
    sendStop();
    outbox.resend();
  },
});
const composer = new Composer(draft, state.limits, {
  onSend: send,
  onStop: () => {
    stopped = transcript.liveTurn;
    sendStop();
  },
});
const outbox = new Outbox(draft, {
  transcript,
  send: (command) => connection.send(command),
  giveBack: (text, images) => composer.restore(text, images),
});
// A first message that was still on its way when the page was left keeps its conversation.
const conversation = draft.outbox[0]?.command.conversation ?? state.conversation;

function send(message, images) {
  outbox.add({ type: "send", conversation, existing: transcript.seq > 0, ...message }, images);
}

function sendStop() {
  if (stopped && stopped === transcript.liveTurn) connection.send({ type: "stop", conversation, turn: stopped });
}

function receive(frame) {
  if (frame.type === "accepted") {
    outbox.accepted(frame);
  } else if (frame.type === "refused") {
    if (!frame.busy) alertUser(frame.message);
    outbox.refused(frame);
    if (frame.busy) connection.catchUp();
  } else if (frame.type !== "current") {
    if (!transcript.apply(frame)) return connection.catchUp();
    if (frame.type === "snapshot" && !transcript.seq) return leaveDeleted();
    if (frame.link || frame.type === "began") showInSidebar(conversation, frame.link);
    draft.moveTo(conversation);
  }
  composer.streaming = Boolean(transcript.liveTurn);
  outbox.flush(frame.type);
}

function leaveDeleted() {
  outbox.takeAllBack();
  draft.notice = "That conversation was deleted. What you had not yet sent is still here.";
  draft.handOver("new");
  location.assign("/");
}

document.getElementById("transcript").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches(".copy")) {
    copyCode(button);
  } else if (button?.matches("[data-details]")) {
    showDetails(button);
  } else if (button?.matches("[data-decide]")) {
    const { call } = button.closest("[data-call]").dataset;
    // The button is about to go. Focus on the next Allow would let a second Enter approve that too.
    Object.assign(button.closest("[data-part]"), { tabIndex: -1 }).focus({ preventScroll: true });
    outbox.add({ type: "decide", conversation, turn: transcript.lastTurn, call, allow: button.dataset.decide === "allow" });
  } else if (button?.matches("[data-retry]") && !outbox.isBusy) {
    outbox.add({ type: "retry", conversation, agent: composer.agent, turn: transcript.lastTurn });
  } else if (button?.matches("[data-continue]") && !outbox.isBusy) {
    send({ agent: composer.agent, text: button.dataset.continue });
  }
});

const deletion = document.getElementById("delete");
deletion.action = deletion.action.replace(state.conversation, conversation);
deletion.addEventListener("submit", () => draft.forget());

if (draft.notice) alertUser(draft.notice);
draft.notice = null;
loadMoreIn(document.getElementById("conversations"));
composer.streaming = Boolean(transcript.liveTurn);
connection.open();
outbox.flush();
