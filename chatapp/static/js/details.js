// The panel that shows a reply's Details.

import { alertOf } from "./alerts.js";
import { get } from "./http.js";
import { gettext } from "./i18n.js";
import { parse } from "./morph.js";

const panel = document.getElementById("details");
const content = panel.querySelector(".content");
const isBesideTheChat = matchMedia("(width >= 75rem)");
// Admin's "Try it" asks for the Details of every reply.
let follows = new URLSearchParams(location.search).has("details");
let opener = null;

export async function showDetails(button, { focus = true } = {}) {
  opener = button;
  panel.hidden = false;
  if (focus) panel.focus();
  const shown = await load(`${panel.dataset.source}${button.dataset.details}/`, parse);
  if (opener === button) content.replaceChildren(shown);
}

export function replyEnded(article) {
  const button = article?.querySelector("[data-details]");
  if (button && (follows || !panel.hidden) && isBesideTheChat.matches) showDetails(button, { focus: false });
}

function close() {
  panel.hidden = true;
  follows = false;
  content.replaceChildren();
  opener?.focus();
  opener = null;
}

async function load(url, read) {
  try {
    return read(await get(url));
  } catch (error) {
    return alertOf(`${gettext("This could not be loaded.")} ${error.message}`);
  }
}

panel.querySelector("header button").addEventListener("click", close);
panel.addEventListener("keydown", ({ key }) => key === "Escape" && close());
// A request is as long as the conversation, so it is fetched only when it is unfolded.
panel.addEventListener(
  "toggle",
  async ({ target }) => {
    if (target.open && target.dataset.sent) target.querySelector("pre").replaceChildren(await load(target.dataset.sent, String));
  },
  { capture: true },
);
