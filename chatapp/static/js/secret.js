// A key or a link that is shown once.

import { copy } from "./clipboard.js";

const [input, button] = document.querySelectorAll(".secret :is(input, button)");
input.addEventListener("focus", () => input.select());
button.addEventListener("click", async () => {
  await copy(button, input.value);
  button.textContent = button.dataset.done;
});
history.replaceState(null, ""); // A reload would post the form again, and make another.
