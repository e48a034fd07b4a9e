// <local-time datetime="…">: a time in the reader's zone. Its text is no part of the page's, so nobody copies it along.

const { lang } = document.documentElement;
const locale = navigator.languages.find((wanted) => wanted.startsWith(lang)) ?? lang;
const [day, moment] = [undefined, "short"].map((timeStyle) => new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle }));

export const month = new Intl.DateTimeFormat(locale, { month: "long", year: "numeric" });

customElements.define(
  "local-time",
  class extends HTMLElement {
    static observedAttributes = ["datetime"];
    #shadow = this.attachShadow({ mode: "closed" });

    attributeChangedCallback(name, before, time) {
      this.#shadow.textContent = (this.hasAttribute("short") ? day : moment).format(new Date(time));
    }
  },
);
