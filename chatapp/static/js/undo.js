// Deleting a conversation, and the offer to undo that. The offer outlasts the page, which may be the one deleted.

import { post } from "./http.js";
import { gettext } from "./i18n.js";
import { offer } from "./offers.js";
import { current, place } from "./sidebar.js";
import { PREFIX, recall, remember } from "./storage.js";

const OFFERED = 25000; // The server allows a little longer.
const KEY = `${PREFIX}deletions`;
const deletions = () => (recall(KEY) ?? []).filter(({ until }) => until > Date.now());
const forget = (id) => remember(KEY, deletions().filter((deletion) => deletion.id !== id));

export const isDeletedHere = (id) => deletions().some((deletion) => deletion.id === id);

export async function deleteWithUndo({ id, name }) {
  const deletion = { id, name, until: Date.now() + OFFERED, wasOpen: current?.id === `item-${id}` };
  // The socket may tell of the deletion, and so end this page, before the request has been answered.
  remember(KEY, [...deletions(), deletion]);
  try {
    await post(`/c/${id}/delete/`);
  } catch (error) {
    forget(id);
    throw error;
  }
  if (deletion.wasOpen) return dispatchEvent(new Event("deleted"));
  place(id, "");
  offerUndo(deletion).focus();
}

function offerUndo({ id, name, until, wasOpen }) {
  async function undo() {
    place(id, await post(`/c/${id}/restore/`));
    forget(id);
    if (wasOpen) location.assign(`/c/${id}/`);
    else document.getElementById(`link-${id}`)?.focus();
  }
  setTimeout(() => forget(id), until - Date.now());
  return offer(gettext("Deleted “%(name)s”.", { name }), gettext("Undo"), undo, until - Date.now());
}

deletions().forEach(offerUndo);
