// Images and documents for the next message: picked, pasted or dropped, and uploaded at once.

import { alertUser, clearAlerts } from "./alerts.js";
import { csrfToken, request } from "./http.js";
import { gettext } from "./i18n.js";

export class Attachments {
  #list = document.getElementById("previews");
  #items = []; // In the order of attaching. Each has its `row`, and its `file` once that is uploaded.
  #recent = []; // The server takes three of the largest files at once, so each upload waits for the third before it.
  #url;
  #draft;
  #limits;
  #whyNoImages;

  constructor(form, draft, limits, whyNoImages) {
    this.#url = form.dataset.upload;
    this.#draft = draft;
    this.#limits = limits;
    this.#whyNoImages = whyNoImages;
    this.restore(draft.files);

    const input = form.querySelector("input[type=file]");
    form.elements.attach.addEventListener("click", () => input.click());
    const addPicked = () => {
      if (input.files.length) this.#add([...input.files]);
      input.value = "";
    };
    input.addEventListener("change", addPicked);
    queueMicrotask(addPicked); // Any that were picked before this script had loaded.
    form.addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      // Office programs put a picture of the copied text beside the text itself.
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      this.#add([...files]);
    });
    for (const type of ["dragover", "dragleave", "drop"]) {
      addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        form.classList.toggle("dropping", type === "dragover");
        if (type === "drop") this.#add([...event.dataTransfer.files]);
      });
    }
  }

  get isUploading() {
    return this.#items.some(({ file }) => !file);
  }

  // Resolves once nothing is uploading: to false if a file was refused or removed meanwhile.
  async settled() {
    while (this.isUploading) {
      const outcomes = await Promise.all(this.#items.map(({ upload = true }) => upload));
      if (outcomes.includes(false)) return false;
    }
    return true;
  }

  take() {
    const { files } = this.#draft;
    this.#items = [];
    this.#changed();
    return files;
  }

  restore(files) {
    const items = files.map((file) => this.#item(file.name));
    items.forEach((item, index) => this.#arrived(item, files[index]));
    this.#items.unshift(...items);
    this.#changed();
  }

  #add(files) {
    clearAlerts();
    for (const file of files) {
      if (file.type.startsWith("image/") && this.#whyNoImages()) {
        alertUser(this.#whyNoImages());
      } else if (this.#items.length >= this.#limits.files) {
        alertUser(gettext("%(name)s was left out: a message takes up to %(count)s files.", { name: file.name, count: this.#limits.files }));
      } else if (file.size > this.#limits.file) {
        alertUser(gettext("%(name)s is larger than the limit of %(size)s MB.", { name: file.name, size: this.#limits.file / 2 ** 20 }));
      } else {
        const item = this.#item(file.name);
        this.#items.push(item);
        item.upload = this.#upload(item, file, this.#recent.at(-3));
        this.#recent = [...this.#recent.slice(-2), item.upload];
      }
    }
    this.#changed();
  }

  #item(name) {
    const item = { row: document.getElementById("preview").content.firstElementChild.cloneNode(true) };
    item.row.title = item.row.querySelector("bdi").textContent = name;
    item.row.querySelector("button").ariaLabel = gettext("Remove %(name)s", { name });
    item.row.querySelector("button").addEventListener("click", () => this.#remove(item));
    return item;
  }

  // `fetch` reports no progress for what it sends.
  async #upload(item, file, before) {
    await before;
    if (!this.#items.includes(item)) return false;
    const xhr = (item.xhr = new XMLHttpRequest());
    const progress = item.row.querySelector("progress");
    xhr.open("POST", `${this.#url}?${new URLSearchParams({ name: file.name })}`);
    xhr.setRequestHeader("X-CSRFToken", csrfToken());
    xhr.setRequestHeader("Content-Type", "application/octet-stream");
    xhr.responseType = "json";
    xhr.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / (total || 1));
    xhr.upload.onload = () => progress.removeAttribute("value");
    await new Promise((resolve) => {
      xhr.onloadend = resolve;
      xhr.send(file);
    });
    if (xhr.status === 201) {
      this.#arrived(item, xhr.response);
      if (xhr.response.caveat) alertUser(xhr.response.caveat, { isMild: true });
      this.#changed();
    } else if (this.#items.includes(item)) {
      const cause = xhr.status === 413 ? gettext("%(name)s is too large for this server.", file) : gettext("%(name)s could not be uploaded. Try again.", file);
      alertUser(xhr.response?.error ?? cause);
      this.#remove(item);
    }
    return xhr.status === 201;
  }

  #arrived(item, file) {
    item.file = file;
    item.row.querySelector(file.isDocument ? "img" : ".document").remove();
    if (!file.isDocument) Object.assign(item.row.querySelector("img"), { src: file.url, alt: file.name });
    item.row.querySelector("progress").remove();
  }

  #remove(item) {
    this.#items.splice(this.#items.indexOf(item), 1);
    item.xhr?.abort();
    if (item.file) request(item.file.url, { method: "DELETE" }).catch(() => {}); // Else it expires by itself.
    this.#changed();
  }

  #changed() {
    this.#list.replaceChildren(...this.#items.map(({ row }) => row));
    this.#draft.files = this.#items.flatMap(({ file }) => file ?? []);
    this.#draft.saveSoon();
  }
}
