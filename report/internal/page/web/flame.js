// The flame graph, with its roots at the top. The address holds "tree", and the numbers of the selected "frame" and of the one to "zoom" to.

/** @implements {Picture} */
class Flame {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.help = "Width is the time of all threads. A click selects a frame and zooms, and a double click shows it in the timeline. " +
      "Keys: arrows select, Enter shows, + and - zoom, Home shows all, N finds the next match.";
    /** @type {Frame[]} each before its children */
    this.frames = [];
    this.whole = 0;
    this.width = 0;
    /** @type {boolean[]} by the index of the construct */
    this.found = [];
    this.choices = [button("Top down", () => this.choose("")), button("Bottom up", () => this.choose("bottom-up"))];
    this.nextButton = button("Next match", () => this.selectNextMatch());
    this.foundShare = element("span", "faint");
    parent.append(element("div", "tools", ...this.choices, button("All", () => state.step({ zoom: "" })), this.nextButton, this.foundShare));
    state.watch(["tree"], () => this.layTree());
    this.layTree();
    this.picker = new Picker(parent, "frame", this);
    searchable(parent, () => this.search());
    state.watch(["tree"], () => this.search());
    state.watch(["zoom"], () => this.picker.draw());
  }

  get isBottomUp() {
    return state.get("tree") === "bottom-up";
  }

  /** @returns {Frame | undefined} */
  get zoomed() {
    return /^\d+$/.test(state.get("zoom")) ? this.frames[Number(state.get("zoom"))] : undefined;
  }

  /** @param {string} tree */
  choose(tree) {
    state.step({ tree, frame: "", zoom: "" });
  }

  layTree() {
    this.choices[0].setAttribute("aria-pressed", String(!this.isBottomUp));
    this.choices[1].setAttribute("aria-pressed", String(this.isBottomUp));
    this.frames = [];
    this.whole = this.lay(this.isBottomUp ? data.bottomUp : data.topDown, 0, 0, -1);
  }

  /**
   * Returns where the calls end.
   * @param {Call[]} calls @param {number} left @param {number} depth @param {number} parent
   */
  lay(calls, left, depth, parent) {
    for (const call of calls) {
      this.frames.push({ call, left, depth, parent });
      this.lay(call.children, left, depth + 1, this.frames.length - 1);
      left += call.total;
    }
    return left;
  }

  /** Returns how many frames match. */
  search() {
    this.found = data.constructs.map(({ label, sort }) => state.matches(label, sort));
    let time = 0, end = 0, count = 0;
    for (const { call, left } of this.frames.filter(({ call }) => this.found[call.construct])) {
      count++;
      if (left < end) continue; // it is inside one that was counted
      time += call.total;
      end = left + call.total;
    }
    this.nextButton.hidden = this.foundShare.hidden = state.sought.length === 0 || count === 0;
    this.foundShare.textContent = `The matches cover ${formats.time(time)} (${formats.share(time / this.whole)}).`;
    this.picker.draw();
    return count;
  }

  selectNextMatch() {
    const matches = this.frames.flatMap(({ call }, index) => (this.found[call.construct] ? [index] : []));
    const next = matches.find((index) => index > this.picker.selected) ?? matches[0];
    if (next !== undefined) this.picker.select(next);
  }

  count() {
    return this.frames.length;
  }

  /** @param {HTMLCanvasElement} canvas @param {number} width */
  draw(canvas, width) {
    this.width = width;
    const pen = surface(canvas, width, barHeight * (1 + Math.max(0, ...this.frames.map(({ depth }) => depth))));
    this.frames.forEach(({ call }, index) => {
      const box = this.boxOf(index), isFound = this.found[call.construct];
      const least = isFound && state.sought.length > 0 ? 1 : 0; // a match is seen however small
      pen.globalAlpha = isFound ? 1 : unmatchedAlpha;
      if (box.width > 0.2 || (box.width > 0 && least > 0)) bar(pen, call.construct, box.left, box.top, Math.max(least, box.width));
    });
  }

  /** @param {number} index */
  boxOf(index) {
    const { call, left, depth } = this.frames[index], { zoomed } = this;
    const start = zoomed?.left ?? 0, scale = this.width / Math.max(1, zoomed?.call.total ?? this.whole);
    const from = Math.max(0, (left - start) * scale), to = Math.min(this.width, (left + call.total - start) * scale);
    return { left: from, top: depth * barHeight, width: from < to || call.total === 0 ? to - from : -1, height: barHeight - 1 };
  }

  /** @param {number} x @param {number} y */
  at(x, y) {
    return this.frames.findIndex(({ depth }, index) => {
      if (depth !== Math.floor(y / barHeight)) return false;
      const { left, width } = this.boxOf(index);
      return x >= left && x < left + width;
    });
  }

  /** @param {number} index @param {string} key */
  beside(index, key) {
    const { depth, parent } = this.frames[index];
    if (key === "ArrowUp") return parent;
    if (key === "ArrowDown") return this.frames[index + 1]?.parent === index ? index + 1 : -1;
    const step = key === "ArrowLeft" ? -1 : 1;
    for (let other = index + step; other in this.frames; other += step) {
      if (this.frames[other].depth === depth) return other;
    }
    return -1;
  }

  /** @param {string} key */
  press(key) {
    const { selected } = this.picker, above = this.zoomed?.parent ?? -1;
    if ((key === "+" || key === "=") && selected >= 0) state.step(this.zoom(selected));
    else if (key === "-") state.step({ zoom: above < 0 ? "" : String(above) });
    else if (key === "Home") state.step({ zoom: "" });
    else if (key.toLowerCase() === "n") this.selectNextMatch();
    else return false;
    return true;
  }

  /** @param {number} index */
  zoom(index) {
    return { zoom: String(index) };
  }

  /**
   * A selection that would be out of sight takes the zoom along.
   * @param {number} index
   */
  reveal(index) {
    return this.boxOf(index).width < 0 ? this.zoom(index) : { zoom: state.get("zoom") };
  }

  /**
   * A frame is of one path and a table's row of all, and only the frame takes in other threads. So both are given, and labelled.
   * @param {number} index
   */
  describe(index) {
    const { call, depth } = this.frames[index], { construct, count, total, self, estimated, lead } = call;
    const time = `${estimated ? "~" : ""}${formats.time(total)} (${formats.share(total / this.whole)})`;
    const lines = [data.constructs[construct].sort + (estimated ? ", estimated from samples" : "")];
    if (!this.isBottomUp) {
      const spans = count > 0 ? `, count ${count}` : "";
      lines.push(`On this path, with all that any thread ran for it: ${time}, self ${formats.time(self)}${spans}`);
    } else if (depth === 0) {
      lines.push(`Self time on all paths, less that of any functions sampled in it: ${time}`);
    } else {
      lines.push(`Self time of the top frame that ran inside this: ${time}`);
    }
    const row = data.tabled[construct];
    if (row) {
      const meaning = row.table === "Spans" ? "its own spans on all paths" : "its CPU time on all paths, without spinning and MPI";
      lines.push(`In the table ${row.table}, ${meaning}: total ${formats.time(row.total)}, self ${formats.time(row.self)}`);
    }
    return { title: nameOfConstruct(construct), lines, lead };
  }
}

addPart(50, () => {
  if (data.topDown.length > 0) new Flame(section("Flame graph"));
});
