// Editing a question where it stands.

import { sendsMessage } from "./composer.js";

const open = new Map(); // Each form, and the text that it began with.
const isChanged = (form) => form.elements.edit.value !== open.get(form);

export function edit(article, onSave) {
  if (article.querySelector(".editor")) return article.querySelector("textarea").focus();
  const form = document.getElementById("editor").content.firstElementChild.cloneNode(true);
  const box = form.elements.edit;
  box.value = [...article.querySelectorAll("[data-part=text]")].map((part) => part.textContent).join("\n\n");
  open.set(form, box.value);
  article.append(form);
  box.focus();

  function close() {
    open.delete(form);
    form.remove();
  }

  form.addEventListener("reset", () => {
    close();
    article.querySelector("[data-do=edit]").focus();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!box.value.trim() && !article.querySelector(".parts a")) return;
    if (onSave(box.value.toWellFormed())) close();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing && !event.shiftKey && !isChanged(form)) form.reset();
    if (!sendsMessage(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

// The texts of edits whose questions have left the page, as when another tab switches branches.
export function takeStrandedEdits({ all = false } = {}) {
  const stranded = [...open.keys()].filter((form) => all || !form.isConnected);
  const texts = stranded.filter(isChanged).map((form) => form.elements.edit.value);
  for (const form of stranded) open.delete(form);
  return texts;
}
