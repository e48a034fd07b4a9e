// Long lists end in a marker, `data-more="URL"`. When it nears the view, what that URL returns takes its place.
//
// A gap in a list has two, the first with `data-onwards`. It is filled from the side that the reader comes from.

import { get } from "./http.js";
import { parse } from "./morph.js";

// Returns a function to call when markers have been added further down than the list's children.
export function loadMoreIn(list, scroller = list, around = (insert) => insert()) {
  const nearing = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => load(target)),
    { root: scroller, rootMargin: "800px" },
  );

  function watch() {
    nearing.disconnect();
    for (const marker of list.querySelectorAll("[data-more]:not([aria-busy])")) nearing.observe(marker);
  }

  async function load(marker) {
    const url = marker.dataset.more;
    const isOnwards = "onwards" in marker.dataset;
    if (marker.ariaBusy || (twinOf(marker) && isOnwards !== twinOf(marker).getBoundingClientRect().top > innerHeight / 2)) return;
    marker.ariaBusy = "true";
    try {
      const items = [...parse(await get(url)).children];
      if (marker.dataset.more === url) isOnwards ? fill(marker, items) : around(() => fill(marker, items));
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
    marker.ariaBusy = null;
    watch();
  }

  new MutationObserver(watch).observe(list, { childList: true });
  watch();
  return watch;
}

function twinOf(marker) {
  const neighbour = "onwards" in marker.dataset ? marker.nextElementSibling : marker.previousElementSibling;
  return neighbour?.dataset.more ? neighbour : null;
}

function fill(marker, items) {
  const isShown = (item) => document.getElementById(item.id);
  const twin = twinOf(marker);
  if (twin && (!items.length || items.some(isShown))) {
    twin.remove();
    items = "onwards" in marker.dataset ? items.slice(0, items.findIndex(isShown)) : items.slice(items.findLastIndex(isShown) + 1);
  }
  marker.replaceWith(...items.filter((item) => !isShown(item)));
}
