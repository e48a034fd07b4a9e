// Agents, offered while a word that begins with @ is being typed. The server decides whom a message mentions.

import { suggest } from "./suggestions.js";

suggest((box) => {
  const end = box.selectionEnd;
  const typed = box.value.slice(Math.max(end - 60, 0), end).match(/(?:^|[\s(])@([-\w]*)$/)?.[1].toLowerCase();
  const agents = [...(box.form.elements.agent?.options ?? [])];
  // Once the name is whole, Enter sends the message.
  if (typed === undefined || agents.some(({ value }) => value.toLowerCase() === typed)) return null;
  return agents
    .filter(({ value, text }) => [value, ...text.split(" ")].some((word) => word.toLowerCase().startsWith(typed)))
    .map(({ value, text, dataset }) => ({
      name: `@${value}`,
      text: [text, dataset.description].filter(Boolean).join(" · "),
      isAside: !typed, // A message may simply end in @.
      choose: () => box.setRangeText(`${value} `, end - typed.length, end, "end"),
    }));
});
