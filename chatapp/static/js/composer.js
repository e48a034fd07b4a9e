// Where a message is written. It is a plain textarea, so what is typed is what is sent.

import { alertUser, clearAlerts } from "./alerts.js";
import { Attachments } from "./attachments.js";
import { gettext } from "./i18n.js";
import { Pastes } from "./pastes.js";

const IME_KEY_CODE = 229; // Safari has ended the composition by the time it reports the Enter that confirmed it.
const isTouch = () => matchMedia("(pointer: coarse)").matches;

export function sendsMessage(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return false;
  // A phone's keyboard has no Shift+Enter, so there Enter begins a new line.
  return !isTouch() || event.ctrlKey || event.metaKey;
}

// Keep the address true, so that a reload gives the same page.
function setParameter(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

export class Composer {
  #form = document.getElementById("composer");
  #text = this.#form.elements.text;
  #pastes = new Pastes(this.#text);
  #picker = this.#form.elements.agent;
  #draft;
  #limits;
  #onSend;
  #attachments;

  constructor(draft, limits, { onSend, onStop }) {
    this.#draft = draft;
    this.#limits = limits;
    this.#onSend = onSend;
    this.#attachments = new Attachments(this.#form, draft, limits, () => this.#whyNoImages);
    this.#text.value = draft.text;

    this.#text.addEventListener("input", () => this.#remember());
    this.#text.addEventListener("keydown", (event) => this.#onKey(event));
    this.#form.addEventListener("submit", (event) => this.#submit(event));
    // Stop takes the place of Send, and so gets the second half of a double click.
    this.#form.elements.stop.addEventListener("click", ({ detail }) => detail > 1 || onStop());
    if (this.#picker) this.#enable();
  }

  get agent() {
    return this.#picker?.value;
  }

  set agent(slug) {
    if (![...(this.#picker?.options ?? [])].some(({ value }) => value === slug)) return;
    this.#picker.value = slug;
    this.#picker.dispatchEvent(new Event("change"));
  }

  get isTemporary() {
    return this.#form.closest("main").hasAttribute("data-temporary");
  }

  focus() {
    if (!isTouch()) this.#text.focus();
  }

  fits(message) {
    const fits = new Blob([JSON.stringify(message)]).size <= this.#limits.message - 300;
    if (!fits) alertUser(gettext("This message is larger than the limit of %(size)s MB.", { size: this.#limits.message / 1e6 }));
    return fits;
  }

  set streaming(isStreaming) {
    const { stop } = this.#form.elements;
    if (!isStreaming && document.activeElement === stop) this.#text.focus();
    stop.hidden = !isStreaming;
  }

  restore(text, files) {
    this.#text.value = [text, this.#text.value].filter(Boolean).join("\n\n");
    this.#attachments.restore(files);
    this.#remember();
  }

  get #whyNoImages() {
    const option = this.#picker.selectedOptions[0];
    return "vision" in option.dataset ? null : gettext("%(agent)s cannot see images. Pick another agent to attach one.", { agent: option.text });
  }

  #enable() {
    const drafted = [...this.#picker.options].find(({ value }) => value === this.#draft.agent);
    const isNamed = () => new URLSearchParams(location.search).has("agent");
    if (drafted && !isNamed()) drafted.selected = true;
    this.#showAgent();
    this.#picker.addEventListener("change", () => {
      clearAlerts();
      this.#showAgent();
      if (isNamed()) setParameter("agent", this.agent);
    });
    this.#setTemporary(this.isTemporary || this.#draft.isTemporary);
    document.getElementById("temporary").addEventListener("click", () => {
      this.#setTemporary(!this.isTemporary);
      setParameter("temporary", this.isTemporary && 1);
    });
    document.querySelector(".welcome")?.addEventListener("click", ({ target, detail }) => {
      if (!target.matches(".starters button") || detail > 1) return;
      this.#onSend({ agent: this.agent, text: target.textContent });
      this.focus();
    });
    this.#text.disabled = this.#form.elements.send.disabled = false;
    this.focus();
  }

  #setTemporary(is) {
    this.#draft.isTemporary = this.#form.closest("main").toggleAttribute("data-temporary", is);
    document.getElementById("temporary").ariaPressed = String(is);
  }

  #showAgent() {
    this.#draft.agent = this.agent;
    const { notice } = this.#picker.selectedOptions[0].dataset;
    for (const about of document.querySelectorAll("[data-agent]")) about.hidden = about.dataset.agent !== this.agent;
    document.getElementById("notice").hidden = !notice;
    document.querySelector("#notice span").textContent = notice;
    this.#text.placeholder = gettext("Message %(agent)s", { agent: this.#picker.selectedOptions[0].text });
  }

  #remember() {
    this.#draft.text = this.#pastes.text;
    this.#draft.saveSoon();
  }

  #onKey(event) {
    if (sendsMessage(event)) {
      event.preventDefault();
      this.#form.requestSubmit();
    } else if (event.key === "ArrowUp" && !this.#text.textLength && !event.isComposing) {
      event.preventDefault();
      [...document.querySelectorAll("[data-do=edit]")].at(-1)?.click();
    } else if (event.key.startsWith("Page") && this.#text.scrollHeight <= this.#text.clientHeight) {
      document.querySelector(".scroller").scrollBy(0, innerHeight * (event.key === "PageUp" ? -0.7 : 0.7));
    }
  }

  async #submit(event) {
    event.preventDefault();
    const { send } = this.#form.elements;
    if (send.ariaBusy) return;
    if (this.#attachments.isUploading) {
      send.ariaBusy = "true";
      const allArrived = await this.#attachments.settled();
      send.ariaBusy = null;
      if (!allArrived) return;
    }
    const text = this.#pastes.text.toWellFormed();
    const message = { agent: this.agent, text, files: this.#draft.files.map(({ id }) => id) };
    if (!text.trim() && !message.files.length) return;
    clearAlerts();
    if (!this.fits(message)) return;
    this.#text.value = this.#draft.text = "";
    this.#pastes.clear();
    this.#onSend(message, this.#attachments.take());
    if (document.activeElement === send) this.focus();
  }
}
