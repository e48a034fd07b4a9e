// Images and diagrams at the size of the window.

import "./dialogs.js";

const PICTURES = "#transcript :is(a, .drawing) > img";
const viewer = document.getElementById("viewer");
const [stage, zoom] = [viewer.querySelector(".stage"), viewer.querySelector("[data-zoom]")];
let pictures = [];
let at = 0;

function show(index) {
  const picture = pictures[(at = (index + pictures.length) % pictures.length)];
  stage.replaceChildren(picture.cloneNode());
  viewer.querySelector("h2").textContent = picture.alt;
  Object.assign(viewer.querySelector("a"), { href: picture.src, download: picture.alt.replace(/\.\w+$/, "") });
  zoom.ariaPressed = "false";
}

document.getElementById("transcript").addEventListener("click", (event) => {
  const picture = event.target.closest("a, .drawing")?.querySelector("img");
  if (!picture || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  pictures = [...document.querySelectorAll(PICTURES)];
  for (const button of viewer.querySelectorAll("[data-step]")) button.hidden = pictures.length < 2;
  show(pictures.indexOf(picture));
  viewer.showModal();
});

viewer.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-step]")?.dataset.step;
  if (step) show(at + Number(step));
  else if (target.closest("[data-zoom], img")) zoom.ariaPressed = String(zoom.ariaPressed !== "true");
  else if (target === stage) viewer.close();
});
viewer.addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && zoom.ariaPressed !== "true") show(at + step);
});
