// A browser lays out all of a text box on every key. So a very long paste is held aside, and a label keeps its place.

import { gettext } from "./i18n.js";

const MAX_SHOWN = { characters: 100000, lines: 2000 };

export class Pastes {
  #box;
  #note = document.getElementById("folded");
  #texts = new Map(); // By label. They stay when their label is deleted, since that can be undone.

  constructor(box) {
    this.#box = box;
    box.addEventListener("paste", (event) => this.#fold(event));
    box.addEventListener("input", () => this.#showNote());
    this.#note.querySelector("button").addEventListener("click", () => {
      box.value = this.text;
      this.#showNote();
      box.focus();
    });
  }

  // What the box would hold without this.
  get text() {
    const { value } = this.#box;
    return this.#texts.size ? value.replace(/⟦[^⟦⟧]*⟧/g, (label) => this.#texts.get(label) ?? label) : value;
  }

  clear() {
    this.#texts.clear();
    this.#showNote();
  }

  #fold(event) {
    const text = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n");
    const lines = text.split("\n").length;
    if (text.length <= MAX_SHOWN.characters && lines <= MAX_SHOWN.lines) return;
    event.preventDefault();
    const label = `⟦${gettext("Paste %(number)s, lines: %(lines)s", { number: this.#texts.size + 1, lines })}⟧`;
    this.#texts.set(label, text);
    document.execCommand("insertText", false, label); // Unlike setting the value, this can be undone.
  }

  #showNote() {
    this.#note.hidden = ![...this.#texts.keys()].some((label) => this.#box.value.includes(label));
  }
}
