// The lists of conversations. The server sends rows, and this puts each in its place and under its date.

import { rove } from "./dialogs.js";
import { get } from "./http.js";
import { gettext } from "./i18n.js";
import { loadMoreIn } from "./more.js";
import { morph, parse } from "./morph.js";
import { recall, remember } from "./storage.js";
import { month } from "./time.js";

const PERIODS = [[0, gettext("Today")], [1, gettext("Yesterday")], [7, gettext("Previous 7 days")], [30, gettext("Previous 30 days")]];
const lists = document.getElementById("conversations");
const watch = loadMoreIn(lists, lists, arranging);
let lastListed = null;

// The row of this page's conversation, whether or not a list holds it.
export let current = null;

export function placeCurrent(id, html) {
  current = { id: `item-${id}` };
  place(id, html);
  if (location.pathname !== `/c/${id}/`) history.replaceState(null, "", `/c/${id}/`);
}

export function place(id, html) {
  const fresh = parse(html).firstElementChild;
  const shown = document.getElementById(`item-${id}`);
  if (fresh && fresh.id === current?.id) adopt(fresh.cloneNode(true));
  lastListed = null;
  arranging(() => {
    const { place, folder, at } = fresh?.dataset ?? {};
    const list = lists.querySelector(`[data-list="${place === "listed" ? folder || "recent" : place}"]`);
    const next = [...(list?.children ?? [])].find((other) => other !== shown && Number(other.dataset.at) <= at);
    // Further down than the list has been read, it will come with its page.
    if (!list || (!next && list.querySelector(".more") && shown?.parentElement !== list)) return shown?.remove();
    if (shown) morph(shown, fresh);
    const row = shown ?? fresh;
    const before = next ?? list.querySelector(".more");
    if (row.parentElement !== list || row.nextElementSibling !== before) list.insertBefore(row, before);
  });
}

export async function relist(rows = shownRows()) {
  const html = await get(`/lists/?rows=${rows}`).catch(() => null);
  if (!html || html === lastListed) return;
  const open = openFolders();
  arranging(() => {
    lists.replaceChildren(parse((lastListed = html)));
    reopen(open);
  });
}

export function folders() {
  return [...lists.querySelectorAll("[id^=folder-] summary span")].map((name) => name.textContent);
}

function adopt(row) {
  current = row;
  const main = document.querySelector("main");
  main.toggleAttribute("data-begun", true);
  main.toggleAttribute("data-temporary", row.dataset.place === "temporary");
  document.title = `${(main.querySelector("h1 bdi").textContent = row.textContent)} · Parley`;
}

function arranging(change) {
  const focused = lists.contains(document.activeElement) && document.activeElement.closest("[id]").id;
  const neighbour = document.getElementById(focused)?.nextElementSibling?.id;
  const { scrollTop } = lists;
  for (const heading of lists.querySelectorAll("#recent > h2")) heading.remove();
  change();
  let last;
  for (const row of lists.querySelectorAll("#recent > .item")) {
    const textContent = period(new Date(row.dataset.at * 1000));
    if (textContent !== last) row.before(Object.assign(document.createElement("h2"), { textContent }));
    last = textContent;
  }
  const row = document.getElementById(current?.id);
  row?.firstChild.setAttribute("aria-current", "page");
  lists.scrollTop = scrollTop;
  if (focused && !lists.contains(document.activeElement)) {
    const element = document.getElementById(focused) ?? document.getElementById(neighbour);
    (element?.querySelector("a, summary") ?? element ?? lists.querySelector(".item a"))?.focus({ preventScroll: true });
  }
  watch();
}

function shownRows() {
  return lists.querySelectorAll("#recent > .item").length;
}

function openFolders() {
  return [...lists.querySelectorAll("[open]")].map((folder) => folder.parentElement.id);
}

function reopen(ids) {
  for (const id of ids) document.getElementById(id)?.firstElementChild.setAttribute("open", "");
}

function period(date) {
  const days = Math.round((new Date().setHours(0, 0, 0, 0) - new Date(date).setHours(0, 0, 0, 0)) / 864e5);
  return PERIODS.find(([most]) => days <= most)?.[1] ?? month.format(date);
}

// Each conversation is a page of its own, and the sidebar should seem to stay.
const { open = [], rows = 0, top = 0 } = recall("sidebar") ?? {};
arranging(() => reopen(open));
lists.scrollTop = top;
if (rows > shownRows() && top) relist(rows).then(() => (lists.scrollTop = top));
addEventListener("pagehide", () => remember("sidebar", { from: location.pathname, open: openFolders(), rows: shownRows(), top: lists.scrollTop }));
document.addEventListener("visibilitychange", () => arranging(() => {})); // Midnight may have passed.
lists.addEventListener("keydown", (event) => rove(event, lists.querySelectorAll("a, summary")));
lists.addEventListener("mouseover", ({ target }) => target.matches("span") && (target.title = target.textContent));

// On a phone, the tap that closes the sidebar would also press whatever is under it.
let closes = false;
addEventListener("pointerdown", ({ target }) => (closes = lists.parentElement.matches(":popover-open") && !target.closest("[popover]")), true);
addEventListener("click", (event) => closes && event.detail && (event.preventDefault(), event.stopPropagation()), true);
