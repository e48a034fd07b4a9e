// Deleting a conversation, and the offer to undo that. The offer outlasts the page, which may be the one deleted.

import { alertUser } from "./alerts.js";
import { post } from "./http.js";
import { current, place } from "./sidebar.js";
import { recall, remember } from "./storage.js";

const OFFERED = 25000; // The server allows a little longer.
const offer = document.querySelector("#undo p");
let deletion = recall("deletion");
let timer;

export const isDeletedHere = (id) => deletion?.id === id;

export async function deleteWithUndo(id) {
  // The socket may tell of the deletion, and so end this page, before the request has been answered.
  note({ id, until: Date.now() + OFFERED, wasOpen: current?.id === `item-${id}` });
  try {
    await post(`/c/${id}/delete/`);
  } catch (error) {
    note(null);
    throw error;
  }
  if (deletion.wasOpen) return dispatchEvent(new Event("deleted"));
  place(id, "");
  document.getElementById("sidebar").hidePopover();
  showOffer();
  offer.querySelector("button").focus();
}

function note(value) {
  remember("deletion", (deletion = value));
}

function showOffer() {
  clearTimeout(timer);
  offer.hidden = !(deletion?.until > Date.now());
  if (offer.hidden) note(null);
  else timer = setTimeout(showOffer, deletion.until - Date.now());
}

offer.querySelector("button").addEventListener("click", async () => {
  const { id, wasOpen } = deletion;
  try {
    place(id, await post(`/c/${id}/restore/`));
  } catch ({ message }) {
    return alertUser(message);
  }
  note(null);
  showOffer();
  if (wasOpen) location.assign(`/c/${id}/`);
  else document.getElementById(`link-${id}`)?.focus();
});
showOffer();
