// The backend, server and agent forms in admin.

import { gettext } from "./i18n.js";
import { offerPicker } from "./picker.js";
import { element, listOffers, offerPresets, offerTest } from "./services.js";

const form = document.querySelector("#content-main form");

// A form holds the settings of every component. Show those of the chosen one.
function showChosen(select) {
  const fieldset = select.closest("fieldset");
  for (const input of fieldset.querySelectorAll("[data-component]")) {
    input.closest(".form-row").hidden = input.dataset.component !== select.value;
  }
  const row = select.closest(".form-row");
  const help = row.querySelector(".help") ?? select.insertAdjacentElement("beforebegin", Object.assign(element("div"), { className: "help" }));
  help.textContent = JSON.parse(select.dataset.components)[select.value] ?? "";
}

// Rows are reordered by CSS and by their hidden position, since Django's script relies on their order in the page.
function arrange(stack, moved, step) {
  const position = (row) => Number(row.style.order || Infinity);
  const rows = [...stack.querySelectorAll(".inline-related:not(.empty-form)")].sort((a, b) => position(a) - position(b) || 0);
  const from = rows.indexOf(moved);
  if (rows[from + step]) [rows[from], rows[from + step]] = [rows[from + step], rows[from]];
  rows.forEach((row, index) => {
    row.style.order = index + 1;
    const input = row.querySelector("[name$='-position']");
    if (!input) return;
    input.value = index;
    if (!row.querySelector(".move")) row.querySelector("h3").append(mover(stack, row, -1), mover(stack, row, 1));
  });
}

function mover(stack, row, step) {
  const button = element("button", step < 0 ? "↑" : "↓");
  Object.assign(button, { type: "button", className: "button move", ariaLabel: step < 0 ? gettext("Move up") : gettext("Move down") });
  button.addEventListener("click", () => arrange(stack, row, step));
  return button;
}

function suggestModels(list) {
  const { backend, model } = form.elements;
  model?.setAttribute("list", list.id);
  model?.addEventListener("focus", async () => {
    if (!backend.value || list.dataset.backend === backend.value) return;
    list.dataset.backend = backend.value;
    const { models = [] } = await listOffers(list.dataset.source, form);
    list.replaceChildren(...models.map((name) => new Option(name)));
  });
}

// Of what the chosen backend has no use for, only what has been filled in stays, so that it can be taken out.
function hideUnused(select) {
  const unused = JSON.parse(select.dataset.unused);
  for (const name of new Set(Object.values(unused).flat())) {
    const input = form.elements[name];
    const box = input?.closest(".form-row") ?? form.querySelector(`#${name}-group`);
    const isFilled = input ? input.value && !input.required : box.querySelector(".inline-related:not(.empty-form)");
    box.hidden = !isFilled && Boolean(unused[select.value]?.includes(name));
  }
  for (const group of form.querySelectorAll("fieldset.collapse")) group.hidden = !group.querySelector(".form-row:not([hidden])");
}

function listItem(offer) {
  const item = element("li", offer.name ?? offer);
  if (offer.description) item.append(element("small", offer.description));
  return item;
}

function refresh() {
  form.querySelectorAll("[data-components]").forEach(showChosen);
  form.querySelectorAll("[data-unused]").forEach(hideUnused);
  form.querySelectorAll(".stack").forEach((stack) => arrange(stack));
  form.querySelectorAll("[name$='-mcp-names']").forEach((names) => offerPicker(names, form.querySelector("#models").dataset.source));
}

if (form) {
  // After a failed save, the rows come back in their stored order with the positions that were posted.
  for (const input of form.querySelectorAll(".inline-related:not(.empty-form) [name$='-position']")) {
    input.closest(".inline-related").style.order = Number(input.value) + 1;
  }
  refresh();
  form.addEventListener("change", refresh);
  document.addEventListener("formset:added", refresh);
  form.querySelectorAll("#models").forEach(suggestModels);
  offerPresets(form);
  offerTest(form, (offers, output) => output.appendChild(element("ul")).append(...offers.map(listItem)));
}
