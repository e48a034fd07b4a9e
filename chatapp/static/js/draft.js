// What has been typed, attached or sent but is not yet stored on the server. It outlives a reload.

export class Draft {
  text = "";
  images = [];
  outbox = [];
  #prefix;
  #key;
  #timer = null;

  constructor(user, conversation) {
    this.#prefix = `parley:${user}:`;
    this.#key = this.#prefix + conversation;
    Object.assign(this, JSON.parse(stored((storage) => storage.getItem(this.#key)) ?? "{}"));
    addEventListener("pagehide", () => this.#timer && this.save());
  }

  // Writing a long text on every keystroke would make typing lag.
  saveSoon() {
    this.#timer ??= setTimeout(() => this.save(), 400);
  }

  save() {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (!this.#key) return;
    const isEmpty = !this.text && !this.images.length && !this.outbox.length;
    stored((storage) => (isEmpty ? storage.removeItem(this.#key) : storage.setItem(this.#key, JSON.stringify(this))));
  }

  moveTo(conversation) {
    if (!this.#key || this.#key === this.#prefix + conversation) return;
    this.forget();
    this.#key = this.#prefix + conversation;
    this.save();
  }

  forget() {
    stored((storage) => storage.removeItem(this.#key));
    this.#key = null;
  }

  forgetAll() {
    this.forget();
    stored((storage) => {
      for (const key of Object.keys(storage)) if (key.startsWith(this.#prefix)) storage.removeItem(key);
    });
  }
}

// Storage may be full or switched off. The draft then lasts for as long as the page.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
