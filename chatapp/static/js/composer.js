// Where a message is written. It is a plain textarea, so what is typed is what is sent.

import { alertUser, clearAlerts } from "./alerts.js";
import { Attachments } from "./attachments.js";

const IME_KEY_CODE = 229; // Safari has ended the composition by the time it reports the Enter that confirmed it.
const isTouch = () => matchMedia("(pointer: coarse)").matches;

export class Composer {
  #form = document.getElementById("composer");
  #text = this.#form.elements.text;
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
    this.#text.addEventListener("keydown", (event) => this.#sendOnEnter(event));
    this.#form.addEventListener("submit", (event) => this.#submit(event));
    // Stop takes the place of Send, and so gets the second half of a double click.
    this.#form.elements.stop.addEventListener("click", ({ detail }) => detail > 1 || onStop());
    if (this.#picker) this.#enable();
  }

  get agent() {
    return this.#picker?.value;
  }

  set streaming(isStreaming) {
    const { stop } = this.#form.elements;
    if (!isStreaming && document.activeElement === stop) this.#text.focus();
    stop.hidden = !isStreaming;
  }

  restore(text, images) {
    this.#text.value = [text, this.#text.value].filter(Boolean).join("\n\n");
    this.#attachments.restore(images);
    this.#remember();
  }

  get #whyNoImages() {
    const option = this.#picker.selectedOptions[0];
    return "vision" in option.dataset ? null : `${option.text} cannot see images. Pick another agent to attach one.`;
  }

  #enable() {
    const drafted = [...this.#picker.options].find(({ value }) => value === this.#draft.agent);
    if (drafted && !location.search) drafted.selected = true;
    this.#showAgent();
    this.#picker.addEventListener("change", () => {
      clearAlerts();
      this.#showAgent();
      if (location.search) history.replaceState(null, "", `?${new URLSearchParams({ agent: this.agent })}`);
    });
    this.#text.disabled = this.#form.elements.send.disabled = false;
    if (!isTouch()) this.#text.focus();
  }

  #showAgent() {
    this.#draft.agent = this.agent;
    const { notice } = this.#picker.selectedOptions[0].dataset;
    document.getElementById("notice").hidden = !notice;
    document.querySelector("#notice span").textContent = notice;
    this.#text.placeholder = `Message ${this.#picker.selectedOptions[0].text}`;
    const { attach } = this.#form.elements;
    attach.classList.toggle("off", Boolean(this.#whyNoImages));
    attach.title = this.#whyNoImages ?? attach.ariaLabel;
  }

  #remember() {
    this.#draft.text = this.#text.value;
    this.#draft.saveSoon();
  }

  #sendOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    // A phone's keyboard has no Shift+Enter, so there Enter begins a new line.
    if (isTouch() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#form.requestSubmit();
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
    const text = this.#text.value.toWellFormed();
    const message = { agent: this.agent, text, images: this.#draft.images.map(({ id }) => id) };
    if (!text.trim() && !message.images.length) return;
    clearAlerts();
    if (new Blob([JSON.stringify(message)]).size > this.#limits.message - 200) {
      return alertUser(`This message is larger than the limit of ${this.#limits.message / 1e6} MB.`);
    }
    this.#text.value = this.#draft.text = "";
    this.#onSend(message, this.#attachments.take());
    if (document.activeElement === send && !isTouch()) this.#text.focus();
  }
}
