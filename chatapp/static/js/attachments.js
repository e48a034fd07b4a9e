// Images for the next message: picked, pasted or dropped, and uploaded at once.

import { alertUser, clearAlerts } from "./alerts.js";
import { csrfToken, request } from "./http.js";
import { gettext } from "./i18n.js";

export class Attachments {
  #list = document.getElementById("previews");
  #items = []; // In the order of attaching. Each has its `row`, and its `image` once that is uploaded.
  #url;
  #draft;
  #limits;
  #whyNot;

  constructor(form, draft, limits, whyNot) {
    this.#url = form.dataset.upload;
    this.#draft = draft;
    this.#limits = limits;
    this.#whyNot = whyNot;
    this.restore(draft.images);

    const input = form.querySelector("input[type=file]");
    form.elements.attach.addEventListener("click", () => (whyNot() ? alertUser(whyNot()) : input.click()));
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
    return this.#items.some(({ image }) => !image);
  }

  // Resolves once nothing is uploading: to false if an image was refused or removed meanwhile.
  async settled() {
    while (this.isUploading) {
      const outcomes = await Promise.all(this.#items.map(({ upload = true }) => upload));
      if (outcomes.includes(false)) return false;
    }
    return true;
  }

  take() {
    const { images } = this.#draft;
    this.#items = [];
    this.#changed();
    return images;
  }

  restore(images) {
    const items = images.map((image) => this.#item(image.name));
    items.forEach((item, index) => this.#arrived(item, images[index]));
    this.#items.unshift(...items);
    this.#changed();
  }

  #add(files) {
    clearAlerts();
    if (this.#whyNot()) return alertUser(this.#whyNot());
    for (const file of files) {
      if (this.#items.length >= this.#limits.images) {
        alertUser(gettext("%(name)s was left out: a message takes up to %(count)s images.", { name: file.name, count: this.#limits.images }));
      } else if (file.size > this.#limits.file) {
        alertUser(gettext("%(name)s is larger than the limit of %(size)s MB.", { name: file.name, size: this.#limits.file / 2 ** 20 }));
      } else {
        const item = this.#item(file.name);
        this.#items.push(item);
        item.upload = this.#upload(item, file);
      }
    }
    this.#changed();
  }

  #item(name) {
    const item = { row: document.getElementById("preview").content.firstElementChild.cloneNode(true) };
    item.row.title = name;
    item.row.querySelector("button").ariaLabel = gettext("Remove %(name)s", { name });
    item.row.querySelector("button").addEventListener("click", () => this.#remove(item));
    return item;
  }

  // `fetch` reports no progress for what it sends.
  async #upload(item, file) {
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
      this.#changed();
    } else if (this.#items.includes(item)) {
      const cause = xhr.status === 413 ? gettext("%(name)s is too large for this server.", file) : gettext("%(name)s could not be uploaded. Try again.", file);
      alertUser(xhr.response?.error ?? cause);
      this.#remove(item);
    }
    return xhr.status === 201;
  }

  #arrived(item, image) {
    item.image = image;
    Object.assign(item.row.querySelector("img"), { src: image.url, alt: image.name });
    item.row.querySelector("progress").remove();
  }

  #remove(item) {
    this.#items.splice(this.#items.indexOf(item), 1);
    item.xhr?.abort();
    if (item.image) request(item.image.url, { method: "DELETE" }).catch(() => {}); // Else it expires by itself.
    this.#changed();
  }

  #changed() {
    this.#list.replaceChildren(...this.#items.map(({ row }) => row));
    this.#draft.images = this.#items.flatMap(({ image }) => image ?? []);
    this.#draft.saveSoon();
  }
}
