// A backend's form, in admin and on the first-run page: presets, and the test that lists its models.

import { request } from "./http.js";

export function offerPresets(form) {
  const select = form.querySelector("[data-presets]");
  select?.addEventListener("change", () => {
    const preset = JSON.parse(select.dataset.presets)[select.value] ?? {};
    for (const [name, value] of Object.entries(preset)) {
      if (form.elements[name]) form.elements[name].value = value ?? "";
    }
    if (form.elements.slug) form.elements.slug.value ||= select.value.toLowerCase().replace(/\W+/g, "-");
    form.elements.use.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

export async function listModels(url, form) {
  try {
    return await (await request(url, { method: "POST", body: new URLSearchParams(new FormData(form)) })).json();
  } catch (error) {
    return { error: error.message };
  }
}

export function offerTest(form, onModels) {
  const button = form.querySelector("[data-test]");
  const output = form.querySelector("output");
  button?.addEventListener("click", async () => {
    output.textContent = "Asking the backend…";
    const { models, error } = await listModels(button.dataset.test, form);
    if (error) {
      output.replaceChildren(element("p", error));
      Object.assign(output.firstChild, { className: "alert", role: "alert" });
    } else {
      output.textContent = `It works, and has ${models.length} ${models.length === 1 ? "model" : "models"}.`;
      onModels(models, output);
    }
  });
}

export function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}
