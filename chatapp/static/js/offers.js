// Short notices above the message box, each with one thing to do about it.

import { alertUser } from "./alerts.js";

export function offer(text, label, act, lasting = 15000) {
  const notice = document.getElementById("offer").content.firstElementChild.cloneNode(true);
  const [words, button] = notice.children;
  words.textContent = text;
  button.textContent = label;
  button.addEventListener("click", async () => {
    try {
      await act();
      notice.remove();
    } catch ({ message }) {
      alertUser(message);
    }
  });
  document.getElementById("offers").append(notice);
  document.getElementById("sidebar").hidePopover();
  setTimeout(() => notice.remove(), lasting);
  return button;
}
