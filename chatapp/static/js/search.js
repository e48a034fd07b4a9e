import { ask, rove } from "./dialogs.js";
import { post } from "./http.js";
import { gettext } from "./i18n.js";
import { parse } from "./morph.js";
import { PREFIX, recall, remember } from "./storage.js";

const KEY = `${PREFIX}search`;
const dialog = document.getElementById("search");
const [input, status, results] = ["input", "[role=status]", ".results"].map((selector) => dialog.querySelector(selector));
let timer;
let latest; // The request whose answer is wanted.

export function openSearch() {
  if (dialog.open) return input.select();
  results.replaceChildren();
  status.textContent = "";
  ask("search", async () => {
    await search();
    results.querySelector("a")?.click();
    return false;
  });
  input.value = recall(KEY) ?? "";
  input.select();
  if (input.value) search();
}

async function search(more) {
  clearTimeout(timer);
  remember(KEY, input.value);
  const asked = (latest = post(more?.dataset.next ?? "/search/", { q: input.value }));
  try {
    const found = [...parse(await asked).children];
    if (asked !== latest) return;
    if (more) more.replaceWith(...found);
    else results.replaceChildren(...found);
    // The page that opens will look for this word in the message. A fragment is not sent to any server.
    for (const link of found) link.hash = encodeURIComponent(link.querySelector("span mark")?.textContent ?? "");
    if (more) found[0]?.focus();
    status.textContent = !results.children.length && input.value.trim() ? gettext("Nothing found. Try fewer words, or the beginning of one.") : "";
  } catch ({ message }) {
    status.textContent = message;
  }
}

input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, 120);
});
dialog.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) dialog.close(); // A search field would only empty itself.
  if (!event.ctrlKey && !event.metaKey && (/^\S$/.test(event.key) || event.key === "Backspace")) input.focus();
  rove(event, [input, ...results.children]);
});
results.addEventListener("click", ({ target }) => target.dataset.next && search(target));
