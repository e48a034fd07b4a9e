// The way to the server: a websocket and, whenever that is down, the same commands by POST.

import { request } from "./http.js";
import { gettext } from "./i18n.js";

const TICK = 500;
const QUIET = { busy: 3000, idle: 20000 }; // How long a socket may say nothing before we ask what we have missed.
const POLL = { busy: 500, idle: 3000 };
const PATIENCE = 4000;
const UPLOAD_PATIENCE = 120000;
const LATER = 1000;

export class Connection {
  #page;
  #socket = null;
  #failures = 0;
  #blocked = 0; // Sockets that failed to open although the POST before them had worked.
  #httpWorks = false;
  #retryAt = 0;
  #heardAt = Date.now();
  #askedAt = 0; // When the oldest unanswered question went out.
  #catchingUp = false;
  #again = null;
  #noteEnds = null;

  constructor(page) {
    this.#page = page;
  }

  open() {
    this.#connect();
    setInterval(() => this.#tick(), TICK);
    addEventListener("online", () => this.#wake());
    document.addEventListener("visibilitychange", () => document.hidden || this.#wake());
  }

  async send(command) {
    if (this.#isOpen) {
      this.#askedAt ||= Date.now();
      this.#socket.send(JSON.stringify(command));
    } else {
      await this.#post(command);
    }
  }

  catchUp() {
    if (this.#catchingUp) return;
    this.#catchingUp = true;
    this.send(this.#page.follow());
  }

  get #isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`));
    this.#askedAt = Date.now();
    socket.onopen = () => {
      if (this.#failures) this.#page.onMissed();
      this.#failures = this.#blocked = this.#askedAt = 0;
      this.#catchingUp = false;
      this.#show(null);
      this.catchUp();
      this.#page.onRestored();
    };
    socket.onmessage = ({ data }) => {
      this.#askedAt = 0;
      const frame = JSON.parse(data);
      if (frame.type === "receipt") socket.send(data);
      else this.#receive(frame);
    };
    socket.onclose = () => this.#abandon();
  }

  #abandon() {
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    this.#catchingUp = false;
    this.#heardAt = 0;
    if (this.#failures && this.#httpWorks) {
      this.#blocked += 1;
      this.#page.onMissed();
    }
    this.#retryAt = Date.now() + Math.min(200 * 2 ** this.#failures++, 10000) * (0.5 + Math.random());
    this.catchUp();
    this.#page.onRestored();
  }

  async #post(command) {
    let frame;
    try {
      const url = document.getElementById("composer").dataset.commands;
      const signal = AbortSignal.timeout(command.type === "send" ? UPLOAD_PATIENCE : 5 * PATIENCE);
      frame = await (await request(url, { method: "POST", body: JSON.stringify(command), signal })).json();
    } catch (error) {
      // Asking again would not get a message past a proxy that finds it too large.
      if (error.cause === 413) return this.#receive({ type: "refused", message: gettext("This message is too large.") });
      this.#httpWorks = this.#catchingUp = false;
      this.#blocked = 0;
      this.#heardAt = Date.now();
      if (this.#isOpen) this.#page.onRestored();
      else this.#show("offline");
      return;
    }
    const wasDown = !this.#httpWorks && this.#failures > 0;
    this.#httpWorks = true;
    if (!this.#isOpen) this.#show(this.#blocked > 1 ? "polling" : null);
    this.#receive(frame);
    if (wasDown) {
      this.#retryAt = 0;
      this.#page.onRestored();
    }
  }

  #receive(frame) {
    this.#heardAt = Date.now();
    if (frame.type === "later") return this.#tryLater(frame.message);
    if (frame.type === "snapshot" || frame.type === "current") this.#catchingUp = false;
    this.#page.onFrame(frame);
  }

  // A waiting message and Stop go out again. The note stays for as long as the server keeps putting it off.
  #tryLater(message = "") {
    this.#page.onPutOff();
    const note = document.getElementById("later");
    if (note.textContent !== message) note.textContent = message;
    note.hidden = !message;
    clearTimeout(this.#noteEnds);
    this.#noteEnds = setTimeout(() => (note.hidden = true), 3 * LATER);
    this.#again ??= setTimeout(() => {
      this.#again = null;
      this.#catchingUp = false;
      this.catchUp();
      this.#page.onRestored();
    }, LATER);
  }

  #tick() {
    const now = Date.now();
    const patience = this.#socket?.bufferedAmount > 1000 ? UPLOAD_PATIENCE : PATIENCE;
    if (!this.#socket && now >= this.#retryAt) this.#connect();
    else if (this.#socket && this.#askedAt && now - this.#askedAt > patience) this.#abandon();
    const wait = (this.#isOpen ? QUIET : POLL)[this.#page.isBusy() || !(this.#isOpen || this.#httpWorks) ? "busy" : "idle"];
    if (now - this.#heardAt >= wait - TICK / 2) this.catchUp();
  }

  #wake() {
    this.#retryAt = this.#heardAt = 0;
    this.#tick();
  }

  #show(problem) {
    for (const note of document.querySelectorAll("[data-connection]")) note.hidden = note.dataset.connection !== problem;
  }
}
