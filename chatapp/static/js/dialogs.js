// What all dialogs and menus do.

import { alertOf } from "./alerts.js";

// Opens a dialog and gives its form. It closes once `submit` has succeeded, unless that returns false.
export function ask(id, submit) {
  const dialog = document.getElementById(id);
  const form = dialog.querySelector("form");
  form.reset();
  form.querySelector(".alert")?.remove();
  form.onsubmit = async (event) => {
    event.preventDefault();
    form.querySelector(".alert")?.remove();
    try {
      if ((await submit(Object.fromEntries(new FormData(form, event.submitter)))) !== false) dialog.close();
    } catch ({ message }) {
      form.append(alertOf(message));
    }
  };
  dialog.showModal();
  return form;
}

// Up and Down move the focus through these elements.
export function rove(event, elements) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  const shown = [...elements].filter((element) => element.checkVisibility());
  shown.at((shown.indexOf(event.target) + step) % shown.length)?.focus();
}

for (const dialog of document.querySelectorAll("dialog")) {
  // A drag that begins inside, as when selecting text, also ends in a click on the dialog itself.
  let isOnBackdrop = false;
  dialog.addEventListener("pointerdown", ({ target }) => (isOnBackdrop = target === dialog && !dialog.querySelector("textarea")?.value));
  dialog.addEventListener("click", ({ target }) => (target === dialog ? isOnBackdrop : target.closest("[data-close]")) && dialog.close());
}

for (const menu of document.querySelectorAll(".menu")) {
  menu.addEventListener("toggle", ({ newState }) => newState === "open" && menu.querySelector("button:not([hidden])")?.focus());
  menu.addEventListener("keydown", (event) => rove(event, menu.children));
  menu.addEventListener("click", () => menu.hidePopover(), { capture: true });
}
