// The first-run page.

import { gettext } from "./i18n.js";
import { offerPresets, offerTest } from "./services.js";

const form = document.querySelector("form");

form.querySelector("[aria-invalid=true]")?.focus(); // It may be below the window's edge.

// A second click would find the link used up, and its answer would replace the one that signs the admin in.
form.addEventListener("submit", () => (form.querySelector(".primary").disabled = true));

const typed = form.elements.model;
const typeAgain = () => form.elements.model !== typed && form.elements.model.replaceWith(typed);

offerPresets(form);
form.elements.preset?.addEventListener("change", typeAgain);
offerTest(form, (models) => {
  if (!models.length) return;
  const { id, name, value } = form.elements.model;
  const select = Object.assign(document.createElement("select"), { id, name });
  const another = new Option(gettext("Another…"), "");
  if (models.length > 1) select.append(new Option(gettext("Choose…"), ""));
  select.append(...models.map((model) => new Option(model, model, false, model === value)), another);
  select.addEventListener("change", () => {
    if (!another.selected) return;
    typeAgain();
    typed.focus();
  });
  form.elements.model.replaceWith(select);
  select.focus();
});
