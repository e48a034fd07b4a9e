// The menus of a conversation and of a folder.

import { alertUser } from "./alerts.js";
import { ask } from "./dialogs.js";
import { post } from "./http.js";
import { gettext } from "./i18n.js";
import { offer } from "./offers.js";
import { current, folders, place, relist } from "./sidebar.js";
import { deleteWithUndo } from "./undo.js";

let subject; // Of the menu that was opened last: its id, name and dataset.

async function change(values, { id } = subject) {
  place(id, await post(`/c/${id}/change/`, values));
}

function askName(title, name, maxLength, submit) {
  document.getElementById("naming-title").textContent = title;
  Object.assign(ask("naming", (values) => submit(values.name)).elements.name, { value: name, maxLength }).select();
}

const ACTIONS = {
  rename: () => askName(gettext("Rename"), subject.name, 200, (title) => change({ title })),
  pinned: () => change({ place: "pinned" }),
  listed: () => change({ place: "listed" }),
  async archived() {
    const before = subject;
    await change({ place: "archived" });
    offer(gettext("Archived “%(name)s”.", before), gettext("Undo"), () => change({ place: before.place }, before));
  },
  markdown: () => Object.assign(document.createElement("a"), { href: `/c/${subject.id}/markdown/`, download: "" }).click(),
  delete: () => deleteWithUndo(subject),
  move() {
    const form = ask("moving", (values) => change(values).then(() => !values.folder || folders().includes(values.folder) || relist()));
    const none = form.querySelector("button[name=folder][value='']");
    const choices = folders().map((value) => {
      const choice = Object.assign(none.cloneNode(), { value, hidden: false, dir: "auto" });
      choice.append(document.querySelector("[id^=folder-] svg").cloneNode(true), value);
      return choice;
    });
    none.hidden = !subject.folder;
    form.querySelector(".folders").replaceChildren(...choices);
  },
  renameFolder: () => askName(gettext("Rename folder"), subject.name, 100, (name) => post(`/folders/${subject.id}/rename/`, { name }).then(relist)),
  deleteFolder: () => ask("unfolding", () => post(`/folders/${subject.id}/delete/`).then(relist)),
};

addEventListener("click", ({ target }) => {
  if (!target.closest("[popovertarget$=options]")) return;
  const row = target.closest(".item, .folder") ?? current;
  subject = { id: row.id.replace(/^\w+-/, ""), name: row.querySelector("span").textContent, ...row.dataset };
  for (const button of document.querySelectorAll("#options [data-in]")) button.hidden = !button.dataset.in.includes(subject.place);
});

for (const menu of document.querySelectorAll("#options, #folder-options")) {
  menu.addEventListener("click", async ({ target }) => {
    try {
      await ACTIONS[target.closest("button")?.dataset.do]?.();
    } catch ({ message }) {
      alertUser(message);
    }
  });
}

document.getElementById("new-folder").addEventListener("click", () => {
  askName(gettext("New folder"), "", 100, (name) => post("/folders/", { name }).then(relist));
});
