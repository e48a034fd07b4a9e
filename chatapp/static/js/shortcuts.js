// The keys that the shortcuts sheet lists, but for those of the message box.

import { openSearch } from "./search.js";

const find = (selector) => [...document.querySelectorAll(selector)].at(-1);
const OPENS = { search: openSearch, shortcuts: () => find("#shortcuts").showModal() };
const WITH_CONTROL = {
  k: OPENS.search,
  "/": OPENS.shortcuts,
  ".": () => find("#stop:not([hidden])")?.click(),
  ";": () => find("[data-role=assistant] [data-do=copy]")?.click(),
  ",": () => location.assign("/settings/"),
  O: () => location.assign("/"),
  S() {
    if (!find("#sidebar").checkVisibility()) find("#sidebar").showPopover();
    (find("#sidebar [aria-current]") ?? document.querySelector("#conversations .item a, #sidebar .empty a"))?.focus();
  },
};

addEventListener("keydown", (event) => {
  // On a keyboard of another script, a letter is known by its position.
  const typed = /^[ -~]$/.test(event.key) ? event.key : event.code?.replace("Key", "") ?? "";
  const key = event.shiftKey ? typed.toUpperCase() : typed.toLowerCase();
  let action = (event.ctrlKey || event.metaKey) && !event.altKey && WITH_CONTROL[key];
  if (event.shiftKey && event.key === "Escape") action = () => find("#message").focus();
  // What is typed where nothing takes it goes to the message box.
  const isText = event.key?.length === 1 && event.key !== " " && !event.ctrlKey && !event.metaKey;
  if (isText && !event.target.closest("input, textarea, select, dialog")) find("#message").focus();
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("click", ({ target }) => OPENS[target.closest("[data-opens]")?.dataset.opens]?.());

if (/Mac|iP/.test(navigator.platform)) for (const key of document.querySelectorAll("[data-control]")) key.textContent = "⌘";
