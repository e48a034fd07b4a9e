import { copy } from "./clipboard.js";

// A spreadsheet would run a cell that begins like this, unless it is only a number.
const FORMULA = /^(?![-+]?[\d.,\s]*%?$)[-+=@\t\r]/;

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
