// Django's two-column picker labels an icon that has no role, and so a screen reader would skip its label.

addEventListener("load", () => {
  for (const icon of document.querySelectorAll(".help-tooltip[aria-label]")) icon.setAttribute("role", "img");
});
