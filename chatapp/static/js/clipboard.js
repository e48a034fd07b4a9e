import { announce } from "./alerts.js";
import { gettext } from "./i18n.js";

// The text may be a promise: Safari lets only the click itself write, and not what follows a request.
export async function copy(button, text) {
  if (navigator.clipboard) {
    const blob = Promise.resolve(text).then((whole) => new Blob([whole], { type: "text/plain" }));
    await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
  } else {
    // A page that is served over plain HTTP has no clipboard API.
    const whole = await text;
    const write = (event) => event.preventDefault() ?? event.clipboardData.setData("text/plain", whole);
    addEventListener("copy", write, { once: true });
    document.execCommand("copy");
  }
  announce(gettext("Copied"));
  button.dataset.done = gettext("Copied");
  setTimeout(() => delete button.dataset.done, 1500);
}
