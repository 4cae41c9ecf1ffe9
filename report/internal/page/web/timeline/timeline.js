// The timeline. Only the lanes that are scrolled into view are drawn.

const activities = [
  { name: "work", shade: "#3d8bd4" },
  { name: "wait", shade: "#f0803c" },
  { name: "overhead", shade: "#8f86a3" },
];

class Timeline {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.gutter = 150;
    /** @type {Lane[]} */
    this.lanes = [];
    this.height = 0;
    for (const track of data.tracks) {
      this.addLane(track.activity, track.name);
      track.lanes.forEach((blocks) => this.addLane(blocks));
      this.height += 8;
    }
    this.axis = element("canvas", "");
    this.canvas = element("canvas", "");
    this.canvas.tabIndex = 0;
    const content = element("div", "", this.canvas);
    content.style.height = this.height + "px";
    this.scroller = element("div", "scroll", content);
    this.range = element("code", "faint");
    parent.append(this.tools(), this.axis, this.scroller);
    this.listen();
    this.draw();
  }

  /** @param {number[]} blocks @param {string} [name] only the lane of a track's activity has one */
  addLane(blocks, name) {
    for (let i = 5; i < blocks.length; i += 5) blocks[i] += blocks[i - 5];
    this.lanes.push({ blocks, name, top: this.height });
    this.height += barHeight;
  }

  tools() {
    const keys = activities.map(({ name, shade }) => {
      const swatch = element("span", "swatch");
      swatch.style.background = shade;
      return element("span", "", swatch, name);
    });
    return element("div", "tools",
      button("Zoom in", () => this.zoom(0.5, 0.5)), button("Zoom out", () => this.zoom(2, 0.5)), button("All", () => this.show(0, data.window)),
      ...keys, element("span", "faint", "Ctrl and the wheel, or a double click, zooms; dragging pans."), this.range);
  }

  listen() {
    const { canvas } = this;
    /** @param {MouseEvent} event */
    const across = (event) => Math.max(0, (pointOf(canvas, event)[0] - this.gutter) / this.width);
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), across(event));
    }, { passive: false });
    canvas.addEventListener("dblclick", (event) => this.zoom(0.25, across(event)));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) this.pan(-event.movementX / this.width);
    });
    canvas.addEventListener("keydown", ({ key }) => {
      if (key === "w" || key === "s") this.zoom(key === "w" ? 0.7 : 1 / 0.7, 0.5);
      if (key === "a" || key === "d") this.pan(key === "a" ? -0.1 : 0.1);
    });
    explain(canvas, (x, y) => this.describe(x, y + this.scroller.scrollTop));
    this.scroller.addEventListener("scroll", () => this.draw());
    state.watch(["from", "to"], () => this.draw());
    state.watchTheme(() => this.draw());
    addEventListener("resize", () => this.draw());
  }

  get width() {
    return Math.max(50, this.scroller.clientWidth - this.gutter);
  }

  /** @param {number} factor @param {number} across the share of the width at which time stays put */
  zoom(factor, across) {
    const length = Math.max(100, this.length * factor);
    this.show(this.begin + (this.length - length) * across, length);
  }

  /** @param {number} share */
  pan(share) {
    this.show(this.begin + share * this.length, this.length);
  }

  /** @param {number} begin @param {number} length */
  show(begin, length) {
    const kept = Math.min(length, data.window);
    const from = data.from + Math.max(0, Math.min(begin, data.window - kept));
    state.adjust(windowKeys(from, from + kept));
  }

  get begin() {
    return state.window.from - data.from;
  }

  get length() {
    return state.window.to - state.window.from;
  }

  draw() {
    const from = data.from + this.begin;
    this.range.textContent = `--from ${formats.moment(from)} --to ${formats.moment(from + this.length)}`;
    this.drawAxis(from);
    const height = Math.min(this.height, 560);
    const pen = surface(this.canvas, this.gutter + this.width, height);
    const ink = colour("ink");
    for (const lane of this.lanes) {
      const y = lane.top - this.scroller.scrollTop;
      if (y < -barHeight || y > height) continue;
      if (lane.name === undefined) {
        this.drawSpans(pen, lane.blocks, y);
      } else {
        pen.fillStyle = ink;
        pen.fillText(lane.name, 0, y + barHeight / 2, this.gutter - 8);
        this.drawActivity(pen, lane.blocks, y);
      }
    }
  }

  /** @param {number} from */
  drawAxis(from) {
    const pen = surface(this.axis, this.gutter + this.width, 20);
    const rough = Math.max(1, (this.length * 110) / this.width);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
    const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
    pen.fillStyle = colour("faint");
    for (let tick = Math.ceil(from / step) * step; tick <= from + this.length; tick += step) {
      const x = this.gutter + ((tick - from) / this.length) * this.width;
      pen.fillRect(x, 4, 1, 16);
      pen.fillText((tick / 1e9).toFixed(decimals) + " s", x + 4, 10);
    }
  }

  /**
   * Visits the blocks in view, with their edges in pixels.
   * @param {number[]} blocks @param {(i: number, left: number, right: number) => void} visit
   */
  each(blocks, visit) {
    const { width, begin } = this, scale = width / this.length;
    for (let i = 0; i < blocks.length; i += 5) {
      const left = (blocks[i] - begin) * scale, right = left + blocks[i + 1] * scale;
      if (right >= 0 && left < width) visit(i, Math.max(left, 0), Math.min(right, width));
    }
  }

  /**
   * Each column of pixels is filled in proportion to how its time counted.
   * @param {CanvasRenderingContext2D} pen @param {number[]} blocks @param {number} y
   */
  drawActivity(pen, blocks, y) {
    const shares = activities.map(() => new Float32Array(Math.ceil(this.width)));
    this.each(blocks, (i, left, right) => {
      for (let x = Math.floor(left); x < right; x++) {
        const weight = (Math.min(right, x + 1) - Math.max(left, x)) / blocks[i + 1];
        for (let k = 0; k < shares.length; k++) shares[k][x] += weight * blocks[i + 2 + k];
      }
    });
    const floors = new Float32Array(shares[0].length).fill(y + barHeight - 1);
    shares.forEach((columns, k) => {
      pen.fillStyle = activities[k].shade;
      columns.forEach((share, x) => {
        floors[x] -= share * (barHeight - 1);
        if (share > 0.01) pen.fillRect(this.gutter + x, floors[x], 1, share * (barHeight - 1));
      });
    });
  }

  /**
   * Blocks narrower than a pixel share one, which is as pale as they leave it empty.
   * @param {CanvasRenderingContext2D} pen @param {number[]} blocks @param {number} y
   */
  drawSpans(pen, blocks, y) {
    const columns = Math.ceil(this.width);
    const filled = new Float32Array(columns), most = new Float32Array(columns), constructs = new Int32Array(columns);
    this.each(blocks, (i, left, right) => {
      const density = blocks[i + 1] > 0 ? Math.min(1, blocks[i + 4] / blocks[i + 1]) : 1;
      if (right - left >= 1) {
        pen.globalAlpha = 0.3 + 0.7 * density;
        bar(pen, blocks[i + 2], this.gutter + left, y, right - left);
        return;
      }
      const x = Math.floor(left), share = Math.max(1e-6, (right - left) * density);
      filled[x] += share;
      if (share > most[x]) [most[x], constructs[x]] = [share, blocks[i + 2]];
    });
    filled.forEach((share, x) => {
      pen.globalAlpha = 0.3 + 0.7 * Math.min(1, share);
      if (share > 0) bar(pen, constructs[x], this.gutter + x, y, 1);
    });
    pen.globalAlpha = 1;
  }

  /** @param {number} x @param {number} y */
  describe(x, y) {
    const lane = this.lanes.find(({ top }) => y >= top && y < top + barHeight);
    if (!lane || x < this.gutter) return [];
    let found = -1, nearest = 2;
    this.each(lane.blocks, (i, left, right) => {
      const distance = Math.max(0, left + this.gutter - x, x - this.gutter - right);
      if (distance < nearest) [found, nearest] = [i, distance];
    });
    if (found < 0) return [];
    const [begin, length, ...rest] = lane.blocks.slice(found, found + 5);
    const when = `${formats.time(length)} from ${formats.moment(data.from + begin)}`;
    if (lane.name !== undefined) {
      return [lane.name, when, activities.map(({ name }, k) => `${name} ${formats.share(rest[k] / length)}`).join(", ")];
    }
    const { label, sort } = data.constructs[rest[0]];
    if (rest[1] === 1) return [label, sort, when];
    return [`${formats.count(rest[1])} spans, such as ${label}`, sort, `${formats.time(rest[2])} of the ${when}`];
  }
}

/** @param {HTMLElement} parent */
function addTimeline(parent) {
  new Timeline(parent);
  const notes = [...data.leftOut];
  if (data.resolution > 0) {
    notes.unshift(`Spans within ${formats.time(data.resolution)} of each other are drawn as one. ` +
      "For each of them, zoom in and give the --from and --to above to weft report --html.");
  }
  parent.append(...notes.map((note) => element("p", "faint", note)));
}

addPart(40, () => {
  if (data.tracks.length > 0 && data.window > 0) addTimeline(section("Timeline"));
});
