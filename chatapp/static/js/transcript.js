// The messages on the page. All their HTML comes from the server, as snapshots and numbered events.

import { announce } from "./alerts.js";
import { gettext } from "./i18n.js";
import { loadMoreIn } from "./more.js";
import { morphChildren, parse } from "./morph.js";
import { Scroller } from "./scroller.js";
import { markWindow } from "./window.js";

const ANNOUNCEMENTS = { streaming: gettext("The reply has begun."), waiting: gettext("The reply is waiting for your approval.") };

export class Transcript {
  #root = document.getElementById("transcript");
  #scroller = new Scroller(this.#root.parentElement, document.getElementById("to-end"));
  #tails; // The HTML of the last block of each part of each live reply. A patch may give only its new ending.
  #onEnd;
  #held = null; // The switch between versions that was pressed last, and where it was.

  constructor(seq, tails, onEnd) {
    this.seq = seq;
    this.#tails = tails;
    this.#onEnd = onEnd;
    markWindow(this.#root);
    new MutationObserver(() => markWindow(this.#root)).observe(this.#root, { childList: true });
    loadMoreIn(this.#root, this.#root.parentElement, (insert) => this.#scroller.keepingPlace(insert));
  }

  // The last reply, or the one that the conversation would go on from, of those side by side.
  get #last() {
    const last = this.#root.lastElementChild;
    return last?.matches(".columns") ? last.querySelector("[data-chosen] > article") : last;
  }

  get lastPicked() {
    return this.#last?.dataset.picked;
  }

  get liveTurn() {
    const last = this.#root.lastElementChild;
    const live = last?.matches(".columns") ? last.querySelector("article[data-status=streaming]") : last;
    return live?.dataset.status === "streaming" ? live.id.replace("turn-", "") : null;
  }

  // False if something was missed, so that a snapshot is needed.
  apply(frame) {
    if (frame.type === "stale") return false;
    const isSnapshot = frame.type === "snapshot";
    if (frame.seq <= this.seq && !(isSnapshot && frame.since === this.seq)) return true;
    if (!isSnapshot && frame.seq !== this.seq + 1) return false;
    if (frame.parent && !document.getElementById(`turn-${frame.parent}`)) return false;

    const wasLive = this.liveTurn;
    this.#scroller.following(() => {
      if (isSnapshot) this.#replace(frame);
      else if (frame.type === "began") this.#begin(frame);
      else this.#grow(frame);
      markWindow(this.#root);
    });
    this.seq = frame.seq;
    if (isSnapshot) this.#restoreSwitch();
    if (wasLive !== this.liveTurn && !(frame.turn && this.liveTurn)) {
      announce(ANNOUNCEMENTS[this.liveTurn ? "streaming" : this.#last?.dataset.status] ?? gettext("The reply has ended."));
      if (!this.liveTurn) this.#onEnd(this.#last);
    }
    return true;
  }

  scrollToEnd() {
    this.#scroller.toEnd();
  }

  // The next version's switch will be where this one is, so that it can be pressed again.
  holdSwitch(button) {
    this.#held = { turn: button.value, top: button.getBoundingClientRect().top, isNext: !button.nextElementSibling };
  }

  // Go to a message, and to a word in it. False if the message is not on the page.
  reveal(turn, word) {
    const article = document.getElementById(`turn-${turn}`);
    if (!article) return false;
    Object.assign(article, { tabIndex: -1, className: "sought" }).focus({ preventScroll: true });
    this.#scroller.bring(article, 80);
    for (const part of word ? article.querySelectorAll("[data-part=text]") : []) {
      const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const [node, range] = [texts.currentNode, new Range()];
        if (!node.data.includes(word)) continue;
        range.setStart(node, node.data.indexOf(word));
        range.setEnd(node, range.startOffset + word.length);
        CSS.highlights?.set("sought", new Highlight(range));
        part.scrollTop = range.getBoundingClientRect().top - part.getBoundingClientRect().top - 80;
        if (range.getBoundingClientRect().top > innerHeight / 2) this.#scroller.bring(range, innerHeight / 3);
        return true;
      }
    }
    return true;
  }

  #restoreSwitch() {
    const versions = this.#held && document.querySelector(`#turn-${this.#held.turn} .versions`);
    if (!versions) return;
    const buttons = versions.querySelectorAll("button:enabled");
    buttons[this.#held.isNext ? buttons.length - 1 : 0].focus({ preventScroll: true });
    this.#scroller.bring(versions, this.#held.top);
    this.#held = null;
  }

  #replace({ html, tails = {} }) {
    const fresh = parse(html);
    // Earlier turns that have been scrolled into view stay, if they lead up to the snapshot.
    const first = fresh.querySelector("article");
    const start = first && document.getElementById(first.id);
    if (start && first !== fresh.firstElementChild) fresh.firstElementChild.remove();
    morphChildren(this.#root, [...fresh.children], start ?? this.#root.firstChild);
    this.#tails = tails;
  }

  #begin({ parent, html }) {
    while (this.#root.lastChild && this.#root.lastChild.id !== `turn-${parent}`) this.#root.lastChild.remove();
    this.#root.append(...parse(html).children);
    this.#tails = {};
  }

  #grow({ parts, patches, footer, status, turn = this.liveTurn, speaker, then }) {
    const article = document.getElementById(`turn-${turn}`);
    const shells = article.querySelector(".parts");
    while (shells.children.length > parts) shells.lastElementChild.remove();
    for (const patch of patches) this.#patch(shells, (this.#tails[turn] ??= []), patch);
    if (footer !== undefined) morphChildren(article.querySelector(":scope > footer"), [...parse(footer).childNodes]);
    if (status) article.dataset.status = status;
    if (speaker) article.firstElementChild.textContent = speaker;
    if (then) this.#root.append(...parse(then).children);
  }

  #patch(shells, tails, { part, block, html, drop, shell }) {
    if (shell && shells.children[part]) shells.children[part].replaceWith(parse(shell));
    else if (shell) shells.append(parse(shell));
    if (drop !== undefined) html[0] = tails[part].slice(0, tails[part].length - drop) + html[0];
    tails[part] = html.at(-1);
    const content = shells.children[part].querySelector("[data-part]") ?? shells.children[part];
    morphChildren(content, [...parse(html.join("")).children], content.children[block] ?? null);
  }
}
