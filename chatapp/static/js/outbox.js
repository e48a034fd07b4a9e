// Messages on their way. Each is sent until the server has stored or refused it, in order, and never during a reply.

import { gettext } from "./i18n.js";

const STALE_AFTER = 60000;
const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class Outbox {
  #draft;
  #page;
  #list = document.getElementById("outbox");
  #inFlight = false;
  #awaitedSeq = 0; // The event in which the last accepted message will appear.
  #awaitingSnapshot = false;

  constructor(draft, page) {
    this.#draft = draft;
    this.#page = page;
    draft.outbox = draft.outbox.filter(({ command }) => !isShown(command));
    // After a reload a message carries on. Long after, its author should have the say.
    if (this.#items.some(({ at }) => Date.now() - at > STALE_AFTER)) {
      this.takeAllBack();
      draft.notice = gettext("What was still waiting when you left has not been sent. It is back in the box.");
    }
    this.#render();
    addEventListener("beforeunload", (event) => this.#items.length > Number(this.#inFlight) && event.preventDefault());
  }

  get isBusy() {
    return this.#items.length > 0 || this.#isReplying;
  }

  add(command, files = []) {
    this.#items.push({ command: { id: newId(), time_zone: TIME_ZONE, ...command }, files, at: Date.now() });
    this.#page.transcript.scrollToEnd();
    this.flush();
    this.#changed();
  }

  flush(heard) {
    // The answer to a message can be lost. Its turn on the page says as much.
    const command = this.#items[0]?.command;
    if (command && isShown(command)) this.accepted({ id: command.id, seq: 0 });
    if (heard === "snapshot" || heard === "current") this.#awaitingSnapshot = false;
    if (this.#inFlight || this.#awaitingSnapshot || this.#isReplying || !this.#items.length) return;
    this.#inFlight = true;
    this.#page.send(this.#items[0].command);
    this.#render();
  }

  resend() {
    this.#inFlight = false;
    this.flush();
  }

  accepted({ id, seq }) {
    if (this.#items[0]?.command.id !== id) return;
    this.#awaitedSeq = seq;
    this.#inFlight = false;
    this.#items.shift();
    this.#changed();
  }

  refused({ id, busy }) {
    if (!this.#inFlight || (id && this.#items[0].command.id !== id)) return;
    this.#inFlight = false;
    this.#awaitingSnapshot = Boolean(busy); // Another tab has begun a reply that this one has not seen yet.
    // What was queued behind a refused message may make no sense without it.
    if (!busy) this.takeAllBack();
  }

  takeAllBack() {
    for (const item of this.#items.toReversed()) this.#takeBack(item);
  }

  get #items() {
    return this.#draft.outbox;
  }

  get #isReplying() {
    const { liveTurn, seq } = this.#page.transcript;
    return Boolean(liveTurn) || seq < this.#awaitedSeq;
  }

  #takeBack(item) {
    this.#items.splice(this.#items.indexOf(item), 1);
    if (item.command.type === "send") this.#page.giveBack(item.command.text, item.files);
    this.#changed();
  }

  #changed() {
    this.#draft.save();
    this.#render();
  }

  #render() {
    this.#list.replaceChildren(...this.#items.map((item, index) => this.#row(item, index === 0 && this.#inFlight)));
  }

  #row(item, inFlight) {
    const row = document.getElementById("waiting").content.firstElementChild.cloneNode(true);
    const { type, allow, text = type === "retry" ? gettext("Retry") : allow ? gettext("Allow") : gettext("Deny") } = item.command;
    row.querySelector("span").textContent = text.slice(0, 200) || item.files.map(({ name }) => name).join(", ");
    row.querySelector("button").hidden = inFlight || Boolean(item.command.replaces); // In flight, it may be stored already.
    row.className = Date.now() - item.at < 100 ? "new" : "";
    row.querySelector("button").addEventListener("click", () => {
      this.#takeBack(item);
      document.getElementById("message").focus();
    });
    return row;
  }
}

function isShown(command) {
  return Boolean(document.getElementById(`turn-${command.id}`));
}

// `crypto.randomUUID` is missing on a page that is served over plain HTTP.
function newId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0"))
    .join("")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
