// A picture in which one thing is selected, by mouse or by keyboard, described beneath it, and followed to the timeline.

class Picker {
  /** @param {HTMLElement} parent @param {string} key holds the selection in the address @param {Picture} picture */
  constructor(parent, key, picture) {
    this.key = key;
    this.picture = picture;
    this.canvas = element("canvas", "");
    this.marker = element("div", "marker");
    this.holder = element("div", "picture", this.canvas, this.marker);
    this.holder.tabIndex = 0;
    this.holder.setAttribute("role", "application");
    this.holder.setAttribute("aria-label", picture.help);
    this.detail = element("div", "detail");
    this.detail.setAttribute("aria-live", "polite");
    parent.append(element("p", "faint help", picture.help), element("div", "picker", this.holder, this.detail));

    this.refreshTip = explain(this.canvas, (x, y) => this.tipOf(picture.at(x, y)));
    this.canvas.addEventListener("click", (event) => this.click(event));
    this.holder.addEventListener("keydown", (event) => this.press(event));
    state.watch([key], () => this.showSelection());
    state.watchTheme(() => this.draw());
    addEventListener("resize", () => this.draw());
  }

  /** It is -1 if there is none, or the address has one that the picture lacks. */
  get selected() {
    const index = /^\d+$/.test(state.get(this.key)) ? Number(state.get(this.key)) : -1;
    return index < this.picture.count() ? index : -1;
  }

  draw() {
    this.picture.draw(this.canvas, this.holder.clientWidth);
    this.showSelection();
    this.refreshTip();
  }

  /** @param {number} index */
  select(index) {
    state.adjust({ [this.key]: String(index), ...this.picture.reveal?.(index) });
    this.marker.scrollIntoView({ block: "nearest" });
  }

  /** @private @param {MouseEvent} event */
  click(event) {
    const index = this.picture.at(...pointOf(this.canvas, event));
    const isDoubleClick = event.detail === 2 && index >= 0 && index === this.selected;
    if (isDoubleClick) follow(this.picture.describe(index).lead);
    else if (index < 0) state.step({ [this.key]: "" });
    else state.step({ [this.key]: String(index), ...this.picture.zoom?.(index) });
  }

  /** @private @param {KeyboardEvent} event */
  press(event) {
    if (hasModifier(event)) return;
    const { key } = event, { selected, picture } = this;
    if (key.startsWith("Arrow")) {
      const next = selected < 0 ? 0 : picture.beside(selected, key);
      if (next >= 0) this.select(next);
    } else if (key === "Enter" && selected >= 0) {
      follow(picture.describe(selected).lead);
    } else if (key === "Escape") {
      state.step({ [this.key]: "" });
    } else if (!picture.press?.(key)) {
      return;
    }
    event.preventDefault();
  }

  /** @private @param {number} index */
  tipOf(index) {
    if (index < 0) return [];
    const { title, lines } = this.picture.describe(index);
    return [title.brief ?? title.whole, ...lines];
  }

  /** @private */
  showSelection() {
    const { selected } = this;
    this.marker.hidden = this.detail.hidden = selected < 0;
    if (selected < 0) return;
    const { left, top, width, height } = this.picture.boxOf(selected);
    this.marker.hidden = width < 0;
    Object.assign(this.marker.style, { left: left + "px", top: top + "px", width: Math.max(2, width) + "px", height: height + "px" });
    const { title, lines, lead } = this.picture.describe(selected);
    this.detail.replaceChildren(
      element("p", "", element("b", "", named(title)), leadButton(lead, "Show in the timeline")),
      ...lines.map((line) => element("p", "", line)));
  }
}

/** How opaque a picture draws what the search did not find. */
const unmatchedAlpha = 0.2;
