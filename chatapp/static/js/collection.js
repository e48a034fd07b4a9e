// A collection's page in admin: files go up one by one, and the list follows their indexing.

import { get, request } from "./http.js";
import { gettext } from "./i18n.js";
import { morphChildren, parse } from "./morph.js";

const [input, report, progress] = ["upload", "uploads", "progress"].map((id) => document.getElementById(id));
let timer;

async function refresh() {
  const html = await get(progress.dataset.url).catch(() => null);
  if (html) morphChildren(progress, [...parse(html).childNodes]);
  follow();
}

function follow() {
  clearTimeout(timer);
  if (progress?.querySelector("[data-busy]")) timer = setTimeout(refresh, 1000);
}

function say(textContent, role = null) {
  return report.appendChild(Object.assign(document.createElement("p"), { textContent, role }));
}

async function upload(file) {
  const { url, limit } = input.dataset;
  if (file.size > limit) return say(gettext("%(name)s is larger than the limit of %(size)s MB.", { name: file.name, size: limit / 2 ** 20 }), "alert");
  const line = say(gettext("Uploading %(name)s…", file));
  try {
    // A file's own type would be sent along, and the server would take some types for a form.
    const body = file.slice(0, file.size, "application/octet-stream");
    const { isNew } = await (await request(`${url}?${new URLSearchParams({ name: file.name })}`, { method: "POST", body })).json();
    if (!isNew) say(gettext("%(name)s is here already, unchanged.", file));
  } catch ({ message }) {
    say(message.includes(file.name) ? message : `${file.name}: ${message}`, "alert");
  }
  line.remove();
}

input?.addEventListener("change", async () => {
  const stay = (event) => event.preventDefault();
  addEventListener("beforeunload", stay);
  input.disabled = true;
  report.replaceChildren();
  for (const file of input.files) {
    await upload(file);
    await refresh();
  }
  Object.assign(input, { value: "", disabled: false });
  removeEventListener("beforeunload", stay);
});
follow();
