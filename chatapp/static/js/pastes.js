// A browser lays out all of a text box on every key. So a very long paste is held aside, and a label keeps its place.

import { gettext } from "./i18n.js";

const LABEL = /⟦[^⟦⟧]*⟧/g;
const MAX_SHOWN = { characters: 100000, lines: 2000 };

export class Pastes {
  #box;
  #note = document.getElementById("folded");
  #texts = new Map(); // By label. They stay when their label is deleted, since that can be undone.

  constructor(box) {
    this.#box = box;
    box.addEventListener("paste", (event) => this.#fold(event));
    box.addEventListener("beforeinput", ({ inputType }) => this.#keepLabelsWhole(inputType));
    for (const type of ["copy", "cut"]) box.addEventListener(type, (event) => this.#copy(event));
    box.addEventListener("input", () => this.#showNote());
    this.#note.querySelector("button").addEventListener("click", () => {
      box.value = this.text;
      this.#showNote();
      box.focus();
    });
  }

  // What the box would hold without this.
  get text() {
    return this.#unfolded(this.#box.value);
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

  #unfolded(text) {
    return this.#texts.size ? text.replace(LABEL, (label) => this.#texts.get(label) ?? label) : text;
  }

  // Half a label would look like the paste and be sent without it.
  #keepLabelsWhole(inputType) {
    if (!this.#texts.size || inputType.startsWith("history")) return;
    let { selectionStart: start, selectionEnd: end } = this.#box;
    if (start === end && inputType.endsWith("Backward")) start -= inputType.includes("Word") ? 2 : 1;
    else if (start === end && inputType.endsWith("Forward")) end += 1;
    for (const { 0: label, index } of this.#box.value.matchAll(LABEL)) {
      const after = index + label.length;
      if (!this.#texts.has(label) || start >= after || end <= index) continue;
      [start, end] = start === end ? [after, after] : [Math.min(start, index), Math.max(end, after)];
      this.#box.setSelectionRange(start, end);
    }
  }

  #copy(event) {
    if (!this.#texts.size) return;
    this.#keepLabelsWhole("");
    event.preventDefault();
    event.clipboardData.setData("text/plain", this.#unfolded(this.#box.value.slice(this.#box.selectionStart, this.#box.selectionEnd)));
    if (event.type === "cut" && this.#box.selectionStart < this.#box.selectionEnd) document.execCommand("delete");
  }

  #showNote() {
    this.#note.hidden = ![...this.#texts.keys()].some((label) => this.#box.value.includes(label));
  }
}
