// Long lists end in a marker, `data-more="URL"`. When it nears the view, what that URL returns takes its place.

import { request } from "./http.js";
import { parse } from "./morph.js";

export function loadMoreIn(list, scroller = list, around = (insert) => insert()) {
  const nearing = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => load(target)),
    { root: scroller, rootMargin: "800px" },
  );

  function watch() {
    for (const marker of list.querySelectorAll("[data-more]:not([aria-busy])")) nearing.observe(marker);
  }

  async function load(marker) {
    const url = marker.dataset.more;
    nearing.unobserve(marker);
    marker.ariaBusy = "true";
    try {
      const html = await (await request(url)).text();
      // A list can shift between two pages, and then repeats an item.
      const items = [...parse(html).children].filter((item) => !document.getElementById(item.id));
      if (marker.dataset.more === url) around(() => marker.replaceWith(...items));
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
    marker.ariaBusy = null;
    watch();
  }

  new MutationObserver(watch).observe(list, { childList: true });
  watch();
}
