// The flame graph, with its roots at the top.

class Flame {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    /** @type {Frame[]} */
    this.frames = [];
    this.whole = this.left = this.length = 0;
    this.canvas = element("canvas", "");
    this.holder = element("div", "", this.canvas);
    this.choices = [button("Top down", () => this.choose(0)), button("Bottom up", () => this.choose(1))];
    parent.append(
      element("div", "tools", ...this.choices, button("All", () => this.show(0, this.whole)),
        element("span", "faint", "Width is the time of all threads. A click zooms.")),
      this.holder);
    this.canvas.addEventListener("click", (event) => {
      const frame = this.at(...pointOf(this.canvas, event));
      if (frame) this.show(frame.left, frame.call.total);
    });
    explain(this.canvas, (x, y) => this.describe(this.at(x, y)));
    addEventListener("resize", () => this.show(this.left, this.length));
    this.choose(0);
  }

  /** @param {number} chosen */
  choose(chosen) {
    this.choices.forEach((choice, i) => choice.setAttribute("aria-pressed", String(i === chosen)));
    this.frames = [];
    this.whole = this.lay([data.topDown, data.bottomUp][chosen], 0, 0);
    this.show(0, this.whole);
  }

  /**
   * Returns where the calls end.
   * @param {Call[]} calls @param {number} left @param {number} depth
   */
  lay(calls, left, depth) {
    for (const call of calls) {
      this.frames.push({ call, left, depth });
      this.lay(call.children, left, depth + 1);
      left += call.total;
    }
    return left;
  }

  /** @param {number} left @param {number} length */
  show(left, length) {
    [this.left, this.length] = [left, length];
    const width = this.holder.clientWidth, scale = width / length;
    const pen = surface(this.canvas, width, barHeight * (1 + Math.max(...this.frames.map(({ depth }) => depth))));
    for (const frame of this.frames) {
      const from = Math.max(0, (frame.left - left) * scale), to = Math.min(width, (frame.left + frame.call.total - left) * scale);
      if (to - from > 0.2) bar(pen, frame.call.construct, from, frame.depth * barHeight, to - from);
    }
  }

  /** @param {number} x @param {number} y */
  at(x, y) {
    const time = this.left + (x / this.holder.clientWidth) * this.length;
    return this.frames.find(({ call, left, depth }) => depth === Math.floor(y / barHeight) && time >= left && time < left + call.total);
  }

  /** @param {Frame | undefined} frame */
  describe(frame) {
    if (!frame) return [];
    const { construct, count, total, self, estimated } = frame.call;
    const { label, sort } = data.constructs[construct];
    const times = `${formats.time(total)} (${formats.share(total / this.whole)}), self ${formats.time(self)}`;
    const figures = estimated && count === 0 ? times : `${times}, count ${formats.count(count)}`;
    return estimated ? [label, sort, figures, "estimated from samples"] : [label, sort, figures];
  }
}

addPart(50, () => {
  if (data.topDown.length > 0) new Flame(section("Flame graph"));
});
