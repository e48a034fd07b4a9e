// The pages under Settings.

import { recall } from "./storage.js";

let isUnsaved = false;
addEventListener("input", ({ target }) => (isUnsaved ||= target.matches("textarea")));
addEventListener("submit", ({ target }) => (isUnsaved &&= !target.querySelector("textarea")));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

const { from = "/" } = recall("sidebar") ?? {};
document.querySelector(".back").href = from;
