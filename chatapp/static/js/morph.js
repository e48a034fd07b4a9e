// Changes the page to match new HTML while leaving in place all that it can: a selection, an open thought, a scrolled table.

const THE_READERS = new Set(["open", "data-done"]);

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Make the children of `parent`, from `node` on, equal to `wanted`.
export function morphChildren(parent, wanted, node = parent.firstChild) {
  for (const next of wanted) {
    while (next.id && node && node.nodeType !== Node.ELEMENT_NODE) node = node.nextSibling;
    const current = node;
    node = node?.nextSibling;
    if (!current) parent.append(next);
    else if (current.nodeName !== next.nodeName || current.id !== next.id) current.replaceWith(next);
    else if (!current.isEqualNode(next)) morph(current, next);
  }
  while (node) {
    const surplus = node;
    node = node.nextSibling;
    if (!surplus.matches?.("[data-own]")) surplus.remove(); // Such as an edit that is being typed.
  }
}

export function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    // Assigning to `data` would collapse a selection inside the text.
    let same = 0;
    const [before, after] = [node.data, next.data];
    while (same < before.length && before[same] === after[same]) same += 1;
    return node.replaceData(same, before.length - same, after.slice(same));
  }
  for (const name of node.getAttributeNames()) {
    if (!next.hasAttribute(name) && !THE_READERS.has(name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, [...next.childNodes]);
}
