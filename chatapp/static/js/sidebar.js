import { parse } from "./morph.js";

// Put this conversation first in the list, and give the page its address and title.
export function showInSidebar(conversation, html) {
  const link = document.getElementById(`link-${conversation}`) ?? parse(html ?? "").firstElementChild;
  if (!link) return;
  link.ariaCurrent = "page";
  const list = document.getElementById("conversations");
  if (list.firstElementChild !== link) list.prepend(link);
  const path = link.getAttribute("href");
  if (location.pathname !== path) history.replaceState(null, "", path);
  document.title = `${link.textContent} · Parley`;
}
