// Picking an MCP server's tools for an agent. The ticks only edit the list of names, which is what is saved.

import { gettext } from "./i18n.js";
import { element, listOffers, showError } from "./services.js";

export function offerPicker(names, source) {
  const row = names.closest(".form-row");
  if (row.querySelector(".tool-picker") || row.closest(".empty-form")) return;
  const server = names.form.elements[names.name.replace(/names$/, "server")];
  const button = Object.assign(element("button", gettext("List the server’s tools")), { type: "button", className: "button" });
  const output = element("output");
  row.appendChild(Object.assign(element("div"), { className: "tool-picker" })).append(button, output);

  const picked = () => names.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const showPicked = () => output.querySelectorAll("input").forEach((box) => (box.checked = picked().includes(box.value)));

  async function list() {
    const slug = server.value;
    if (!slug) return showError(output, gettext("Choose a server first."));
    output.textContent = gettext("Asking…");
    const { tools, error } = await listOffers(`${source}?${new URLSearchParams({ server: slug })}`, names.form);
    if (slug !== server.value) return;
    if (error) return showError(output, error);
    output.replaceChildren(...(tools.length ? tools.map(choice) : [gettext("It has no tools.")]));
    showPicked();
  }

  button.addEventListener("click", list);
  server.addEventListener("change", list);
  names.addEventListener("input", showPicked);
  output.addEventListener("change", ({ target: { value, checked } }) => {
    names.value = [...picked().filter((name) => name !== value), ...(checked ? [value] : [])].join("\n");
  });
}

function choice({ name, description }) {
  const label = element("label");
  label.append(Object.assign(element("input"), { type: "checkbox", value: name }), name, element("small", description));
  return label;
}
