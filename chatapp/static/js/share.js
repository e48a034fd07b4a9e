import { alertUser } from "./alerts.js";
import { copy } from "./clipboard.js";
import { ask } from "./dialogs.js";
import { get, post } from "./http.js";
import { parse } from "./morph.js";

const content = document.querySelector("#sharing .content");
const url = () => `${location.pathname}share/`;

function show(html) {
  content.replaceChildren(parse(html));
  const link = content.querySelector("[data-path]");
  if (link) link.value = location.origin + link.dataset.path;
  content.querySelector(".primary").focus();
  return false;
}

document.getElementById("share").addEventListener("click", async () => {
  try {
    const html = await get(url());
    ask("sharing", async (values) => show(await post(url(), { do: "access", ...values })));
    show(html);
  } catch ({ message }) {
    alertUser(message);
  }
});
content.addEventListener("change", ({ target }) => content.querySelector("[data-path]") && target.form.requestSubmit());
content.addEventListener("click", ({ target }) => target.matches("[data-copy]") && copy(target, target.previousElementSibling.value));
// Enter in a field would press the first button, which may be Revoke.
content.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
