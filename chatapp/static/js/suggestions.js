// The list above the message box, of what could complete the word that is being typed.

const [box, list] = [document.getElementById("message"), document.getElementById("suggestions")];
const sources = [];
let offered = [];
let active = 0;
let asked = 0;

// A source is given the box, and whether the list has been closed since it last had anything.
// It returns nothing, or choices that each have a `name`, a `text` and `choose`, and perhaps `isAside`.
export function suggest(source) {
  sources.push({ source, isFresh: true });
}

async function offer() {
  const turn = ++asked;
  for (const entry of sources) {
    const choices = entry.source(box, entry.isFresh);
    entry.isFresh = !choices;
    if (!choices) continue;
    const found = await choices;
    if (turn !== asked) return;
    offered = found;
    list.replaceChildren(...offered.map(option));
    list.hidden = !offered.length;
    return activate(offered.findIndex(({ isAside }) => !isAside));
  }
  close();
}

function option({ name, text }) {
  const item = Object.assign(document.createElement("li"), { dir: "auto" });
  item.setAttribute("role", "option");
  item.append(Object.assign(document.createElement("b"), { textContent: name }), " ", text.slice(0, 200));
  return item;
}

function activate(index) {
  active = index;
  [...list.children].forEach((item, at) => Object.assign(item, { id: `suggestion-${at}`, ariaSelected: String(at === active) }));
  list.children[active]?.scrollIntoView({ block: "nearest" });
  for (const [name, value] of [["aria-controls", list.id], ["aria-activedescendant", `suggestion-${active}`]]) {
    if (active < 0) box.removeAttribute(name);
    else box.setAttribute(name, value);
  }
}

function choose(index) {
  offered[index].choose();
  box.dispatchEvent(new Event("input"));
  close();
}

function close() {
  asked += 1;
  for (const entry of sources) entry.isFresh = true;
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
