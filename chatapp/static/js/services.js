// The form of a backend or an MCP server, in admin and on the first-run page: presets, and the test that lists what it has.

import { request } from "./http.js";
import { gettext } from "./i18n.js";

export function offerPresets(form) {
  const select = form.querySelector("[data-presets]");
  let suggested = "";
  select?.addEventListener("change", () => {
    const preset = JSON.parse(select.dataset.presets)[select.value] ?? {};
    for (const [name, value] of Object.entries(preset)) {
      const input = form.elements[name];
      if (input?.type === "checkbox") input.checked = value;
      else if (input) input.value = value ?? "";
    }
    const { slug } = form.elements;
    if (slug && ["", suggested].includes(slug.value)) slug.value = suggested = select.value.toLowerCase().replace(/\W+/g, "-");
    form.elements.use?.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

export async function listOffers(url, form) {
  try {
    return await (await request(url, { method: "POST", body: new URLSearchParams(new FormData(form)) })).json();
  } catch (error) {
    return { error: error.message };
  }
}

export function offerTest(form, onListed) {
  const button = form.querySelector("[data-test]");
  const output = form.querySelector("output");
  button?.addEventListener("click", async () => {
    output.textContent = gettext("Asking…");
    const { models, tools, about, error } = await listOffers(button.dataset.test, form);
    if (error) return showError(output, error);
    if (about) return (output.textContent = about);
    output.textContent = models ? hasModels(models.length) : hasTools(tools.length);
    onListed(models ?? tools, output);
  });
}

function hasModels(count) {
  return count === 1 ? gettext("It works, and has 1 model.") : gettext("It works, and has %(count)s models.", { count });
}

function hasTools(count) {
  return count === 1 ? gettext("It works, and has 1 tool.") : gettext("It works, and has %(count)s tools.", { count });
}

export function showError(output, error) {
  output.replaceChildren(Object.assign(element("p", error), { className: "alert", role: "alert" }));
}

export function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}
