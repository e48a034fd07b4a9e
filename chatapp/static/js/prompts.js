// Saved prompts, offered while the message is only a slash and the start of a name.

import { get } from "./http.js";
import { gettext } from "./i18n.js";

const [box, list] = [document.getElementById("message"), document.getElementById("prompts")];
let saved = null; // Read anew each time that the list opens.
let offered = [];
let active = 0;

async function offer() {
  const typed = () => box.textLength < 52 && box.value.startsWith("/") && !/\s/.test(box.value) && box.value.slice(1).toLowerCase();
  if (typed() === false) return close();
  const prompts = await (saved ??= get("/prompts/").then((json) => JSON.parse(json).prompts, () => []));
  if (typed() === false) return;
  const rank = ({ name }) => name.toLowerCase().indexOf(typed());
  offered = prompts.filter((prompt) => rank(prompt) >= 0).sort((a, b) => rank(a) - rank(b));
  const options = offered.map(({ name, text }) => option(`/${name}`, text));
  if (!typed()) options.push(option(gettext("Manage saved prompts"), ""));
  list.replaceChildren(...options);
  list.hidden = !options.length;
  activate(offered.length ? 0 : -1);
}

function option(name, text) {
  const item = Object.assign(document.createElement("li"), { dir: "auto" });
  item.setAttribute("role", "option");
  item.append(Object.assign(document.createElement("b"), { textContent: name }), " ", text.slice(0, 200));
  return item;
}

function activate(index) {
  active = index;
  [...list.children].forEach((item, at) => Object.assign(item, { id: `prompt-${at}`, ariaSelected: String(at === active) }));
  list.children[active]?.scrollIntoView({ block: "nearest" });
  for (const [name, value] of [["aria-controls", list.id], ["aria-activedescendant", `prompt-${active}`]]) {
    if (active < 0) box.removeAttribute(name);
    else box.setAttribute(name, value);
  }
}

function choose(index) {
  if (!offered[index]) return location.assign("/settings/prompts/");
  box.value = offered[index].text;
  box.dispatchEvent(new Event("input"));
  close();
}

function close() {
  saved = null;
  if (list.hidden) return;
  list.hidden = true;
  activate(-1);
}

box.addEventListener("input", offer);
box.addEventListener("blur", close);
box.form.addEventListener("submit", close);
box.form.addEventListener(
  "keydown",
  (event) => {
    if (list.hidden || event.isComposing || event.shiftKey) return;
    const count = list.children.length;
    if (event.key === "ArrowDown") activate((active + 1) % count);
    else if (event.key === "ArrowUp") activate((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Escape") close();
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) choose(active);
    else return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
list.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
list.addEventListener("click", ({ target }) => target !== list && choose([...list.children].indexOf(target.closest("li"))));
