import { announce } from "./alerts.js";
import { gettext } from "./i18n.js";

// A spreadsheet would run a cell that begins like this, unless it is only a number.
const FORMULA = /^(?![-+]?[\d.,\s]*%?$)[-+=@\t\r]/;

// The text may be a promise: Safari lets only the click itself write, and not what follows a request.
export async function copy(button, text) {
  if (navigator.clipboard) {
    const blob = Promise.resolve(text).then((whole) => new Blob([whole], { type: "text/plain" }));
    await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
  } else {
    // A page that is served over plain HTTP has no clipboard API.
    const whole = await text;
    const write = (event) => event.preventDefault() ?? event.clipboardData.setData("text/plain", whole);
    addEventListener("copy", write, { once: true });
    document.execCommand("copy");
  }
  announce(gettext("Copied"));
  button.dataset.done = gettext("Copied");
  setTimeout(() => delete button.dataset.done, 1500);
}

function csv(table) {
  const field = (cell) => {
    const plain = cell.cloneNode(true);
    for (const special of plain.querySelectorAll("math, br")) special.replaceWith(special.dataset.tex ?? "\n");
    const text = plain.textContent.trim().replace(FORMULA, "'$&");
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [...table.rows].map((row) => `${[...row.cells].map(field).join(",")}\r\n`).join("");
}

document.getElementById("transcript").addEventListener("click", ({ target }) => {
  if (!target.matches(".copy")) return;
  const table = target.parentElement.querySelector("table");
  copy(target, table ? csv(table) : target.parentElement.querySelector("code").textContent);
});
