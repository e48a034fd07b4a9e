// What has been typed, attached or sent but is not yet stored on the server.
//
// An open page keeps its draft to itself, in the tab's storage, so that two tabs can never overwrite or send each
// other's. A page that is left parks its draft in the browser's storage, and the next to open that conversation takes it.

import { PREFIX, stored } from "./storage.js";

export class Draft {
  text = "";
  files = [];
  outbox = [];
  agent = null;
  isTemporary = false;
  notice = null; // For the page that takes this draft over.
  #prefix;
  #key;
  #timer = null;

  constructor(user, conversation) {
    this.#prefix = `${PREFIX}${user}:`;
    this.#key = this.#prefix + conversation;
    stored(() => {
      this.#take(sessionStorage, this.#key); // Still there if the tab was discarded or crashed.
      const parked = Object.keys(localStorage).filter((key) => key.startsWith(`${this.#key}:`));
      for (const key of parked.sort()) this.#take(localStorage, key);
    });
    this.save();
    addEventListener("pagehide", () => this.#park());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    addEventListener("signout", () => this.forget());
  }

  get isEmpty() {
    return !this.text && !this.files.length && !this.outbox.length && !this.notice;
  }

  // Writing a long text on every keystroke would make typing lag.
  saveSoon() {
    this.#timer ??= setTimeout(() => this.save(), 400);
  }

  save() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (!this.#key) return;
    stored(() => (this.isEmpty ? sessionStorage.removeItem(this.#key) : sessionStorage.setItem(this.#key, JSON.stringify(this))));
  }

  moveTo(conversation) {
    if (!this.#key || this.#key === this.#prefix + conversation) return;
    this.forget();
    this.#key = this.#prefix + conversation;
    this.save();
  }

  // For this tab's next page. Parked, it could be taken by another tab that is opening the same conversation.
  handOver(conversation) {
    this.moveTo(conversation);
    this.save();
    this.#key = null;
  }

  forget() {
    stored(() => sessionStorage.removeItem(this.#key));
    this.#key = null;
  }

  #take(storage, key) {
    const other = JSON.parse(storage.getItem(key));
    if (!other) return;
    storage.removeItem(key);
    this.text = [this.text, other.text].filter(Boolean).join("\n\n");
    this.files.push(...other.files);
    this.outbox.push(...other.outbox);
    this.agent = other.agent;
    this.isTemporary ||= other.isTemporary;
    this.notice = other.notice;
  }

  #park() {
    this.save();
    if (!this.#key || this.isEmpty || this.isTemporary) return; // What is temporary ends with its tab.
    stored(() => {
      localStorage.setItem(`${this.#key}:${Date.now()}:${Math.random()}`, JSON.stringify(this));
      this.forget();
    });
  }
}
