const catalog = JSON.parse(document.getElementById("catalog")?.textContent ?? "{}");

export function gettext(message, values = {}) {
  return (catalog[message] ?? message).replace(/%\((\w+)\)s/g, (_, name) => values[name]);
}
