// Saved prompts, offered while the message is only a slash and the start of a name.

import { get } from "./http.js";
import { gettext } from "./i18n.js";
import { suggest } from "./suggestions.js";

const MANAGE = { name: gettext("Manage saved prompts"), text: "", isAside: true, choose: () => location.assign("/settings/prompts/") };
let saved;

suggest((box, isFresh) => {
  if (box.textLength > 51 || !/^\/\S*$/.test(box.value)) return null;
  if (isFresh) saved = get("/prompts/").then((json) => JSON.parse(json).prompts, () => []);
  const typed = box.value.slice(1).toLowerCase();
  const rank = ({ name }) => name.toLowerCase().indexOf(typed);
  return saved.then((prompts) => {
    const matching = prompts.filter((prompt) => rank(prompt) >= 0).sort((a, b) => rank(a) - rank(b));
    const choices = matching.map(({ name, text }) => ({ name: `/${name}`, text, choose: () => (box.value = text) }));
    return typed ? choices : [...choices, MANAGE];
  });
});
