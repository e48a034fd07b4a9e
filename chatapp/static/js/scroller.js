// Keeps the end of the conversation in view, unless the reader has scrolled away or is selecting text.

const SLACK = 4;

export class Scroller {
  #element;
  #button;
  #wasAtEnd = true;

  constructor(element, button) {
    this.#element = element;
    this.#button = button;
    button.addEventListener("click", () => this.toEnd());
    element.addEventListener("scroll", () => this.#note(), { passive: true });
    // A growing composer or a phone's keyboard takes room without any scrolling.
    new ResizeObserver(() => this.#wasAtEnd && this.toEnd()).observe(element);
    this.toEnd();
  }

  toEnd() {
    this.#element.scrollTop = this.#element.scrollHeight;
    this.#note();
  }

  // Scroll until the top of an element or a range is this far down the window.
  bring(target, top) {
    this.#element.scrollTop += target.getBoundingClientRect().top - top;
    this.#note();
  }

  following(change) {
    const selection = getSelection();
    const selecting = !selection.isCollapsed && this.#element.contains(selection.anchorNode);
    const follow = this.#distance < SLACK && !selecting;
    change();
    if (follow) this.toEnd();
    else this.#note();
  }

  // For content that is added above what the reader is looking at.
  keepingPlace(change) {
    const fromEnd = this.#element.scrollHeight - this.#element.scrollTop;
    change();
    this.#element.scrollTop = this.#element.scrollHeight - fromEnd;
  }

  get #distance() {
    return this.#element.scrollHeight - this.#element.scrollTop - this.#element.clientHeight;
  }

  #note() {
    this.#wasAtEnd = this.#distance < SLACK;
    this.#button.hidden = this.#distance < 100;
  }
}
