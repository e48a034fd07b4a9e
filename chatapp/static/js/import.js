// Uploads an export in slices, and then follows its import.

import { alertOf } from "./alerts.js";
import { get, post, request } from "./http.js";
import { morphChildren, parse } from "./morph.js";

const TRIES = 6;
const [form, reports] = [document.getElementById("upload"), document.getElementById("imports")];
const progress = form.querySelector("progress");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isUploading = () => !progress.parentElement.hidden;

async function upload(files) {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const name = files[0].webkitRelativePath.split("/")[0] || files[0].name + (files.length > 1 ? ", …" : "");
  const { url, slice } = JSON.parse(await post(form.dataset.announce, { name, size }));
  Object.assign(progress, { max: size || 1, value: 0 });
  for (const [number, file] of files.entries()) {
    for (let offset = 0; offset < Math.max(file.size, 1); offset += slice) {
      const body = file.slice(offset, offset + slice);
      await persistently(() => request(`${url}?${new URLSearchParams({ number, name: file.name, offset })}`, { method: "PUT", body }));
      progress.value += body.size;
    }
  }
  await persistently(() => post(`${url}start/`));
}

// A gigabyte should not have to be sent again because the network was gone for a moment.
async function persistently(send) {
  for (let tries = 1; ; tries += 1) {
    try {
      return await send();
    } catch (error) {
      if (error.cause < 500 || tries === TRIES) throw error;
      await pause(500 * 2 ** tries);
    }
  }
}

async function refresh() {
  const html = await get(reports.dataset.source).catch(() => null);
  if (html !== null) morphChildren(reports, [...parse(html).children]);
}

form.addEventListener("change", async ({ target }) => {
  const files = [...target.files];
  target.value = "";
  if (!files.length || isUploading()) return;
  form.querySelector(".alert")?.remove();
  progress.parentElement.hidden = false;
  await upload(files).catch(({ message }) => form.append(alertOf(message)));
  await refresh();
  progress.parentElement.hidden = true;
});
addEventListener("beforeunload", (event) => isUploading() && event.preventDefault());
setInterval(() => reports.querySelector("progress") && refresh(), 700);
