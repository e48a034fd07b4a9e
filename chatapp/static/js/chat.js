// The chat page: connects the composer, the outbox, the connection and the transcript.

import { alertUser } from "./alerts.js";
import { Composer } from "./composer.js";
import { Connection } from "./connection.js";
import { copyCode } from "./copy.js";
import { Draft } from "./draft.js";
import { loadMoreIn } from "./more.js";
import { Outbox } from "./outbox.js";
import { showInSidebar } from "./sidebar.js";
import { Transcript } from "./transcript.js";

const state = JSON.parse(document.getElementById("state").textContent);
const draft = new Draft(state.user, state.seq ? state.conversation : "new");
// A first message that was still on its way when the page was left keeps its conversation.
const conversation = draft.outbox[0]?.conversation ?? state.conversation;

const transcript = new Transcript(state.seq, state.tails);
const connection = new Connection({
  follow: () => ({ type: "follow", conversation, seq: transcript.seq }),
  isBusy: () => outbox.isBusy,
  onFrame: receive,
  onRestored: () => outbox.resend(),
});
const outbox = new Outbox(draft, {
  transcript,
  send: (command) => connection.send(command),
  giveBack: (command, images) => composer.restore(command.text, images),
});
const composer = new Composer(draft, state.limits, {
  onSend: (message, images) => outbox.add({ type: "send", conversation, ...message }, images),
  onStop: () => connection.send({ type: "stop", conversation, turn: transcript.liveTurn }),
});

function receive(frame) {
  if (frame.type === "accepted") {
    outbox.accepted(frame);
  } else if (frame.type === "refused") {
    if (!frame.busy) alertUser(frame.message);
    outbox.refused(frame);
    if (frame.busy) connection.catchUp();
  } else if (frame.type !== "current") {
    if (!transcript.apply(frame)) return connection.catchUp();
    if (frame.type === "snapshot" && !transcript.seq) return location.assign("/"); // Deleted in another tab.
    if (frame.link || frame.type === "began") showInSidebar(conversation, frame.link);
    draft.moveTo(conversation);
  }
  composer.streaming = Boolean(transcript.liveTurn);
  outbox.flush(frame.type);
}

document.getElementById("transcript").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const agent = composer.agent;
  if (button?.matches(".copy")) {
    copyCode(button);
  } else if (button?.matches("[data-retry]") && !outbox.isBusy) {
    outbox.add({ type: "retry", conversation, agent, turn: transcript.lastTurn });
  } else if (button?.matches("[data-continue]") && !outbox.isBusy) {
    outbox.add({ type: "send", conversation, agent, text: button.dataset.continue });
  }
});
document.getElementById("sign-out").addEventListener("submit", () => draft.forgetAll());
document.getElementById("delete").addEventListener("submit", () => draft.forget());

loadMoreIn(document.getElementById("conversations"));
composer.streaming = Boolean(transcript.liveTurn);
connection.open();
outbox.flush();
