// The heat map: all tracks at once, when there are too many to scroll through.

const leastHeatTracks = 100;

class HeatMap {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.canvas = element("canvas", "");
    this.marker = element("div", "in-view");
    this.holder = element("div", "heat", this.canvas, this.marker);
    this.holder.tabIndex = 0;
    this.holder.setAttribute("aria-label", "All tracks. A click, or the up and down arrows, go to one.");
    this.height = 0;
    this.refreshTip = explain(this.canvas, (x, y) => this.describe(x, y));
    this.canvas.addEventListener("click", (event) => this.select(this.indexAt(pointOf(this.canvas, event)[1])));
    this.holder.addEventListener("keydown", (event) => this.press(event));
  }

  get tracks() {
    return this.timeline.layout.shown;
  }

  /** Each pixel is as opaque as the tracks that share its row were at work. */
  draw() {
    const mostRows = 200, columnWidth = 3;
    const { tracks } = this, { scale } = this.timeline;
    const rows = Math.min(tracks.length, mostRows), columns = Math.ceil(scale.width / columnWidth);
    this.height = rows * Math.min(8, Math.floor(mostRows / Math.max(1, rows)));
    const pen = surface(this.canvas, scale.left + scale.width, this.height);
    if (rows === 0) return;
    const work = new Float32Array(rows * columns), counts = new Uint16Array(rows), coarse = { ...scale, width: columns };
    tracks.forEach((track, i) => {
      const row = Math.floor((i * rows) / tracks.length);
      counts[row]++;
      addShares(track.activity, coarse, 0, work.subarray(row * columns, (row + 1) * columns));
    });
    const image = new ImageData(columns, rows);
    const shade = [1, 3, 5].map((at) => parseInt(activities[0].shade.slice(at, at + 2), 16));
    work.forEach((sum, pixel) => {
      image.data.set(shade, 4 * pixel);
      image.data[4 * pixel + 3] = (255 * sum) / counts[Math.floor(pixel / columns)];
    });
    const small = Object.assign(element("canvas", ""), { width: columns, height: rows });
    small.getContext("2d")?.putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(small, scale.left, 0, scale.width, this.height);
    this.drawLabels(pen);
    this.refreshTip();
  }

  /** @private @param {CanvasRenderingContext2D} pen */
  drawLabels(pen) {
    const apart = 24;
    pen.fillStyle = colour("faint");
    for (let y = 6; y + 4 < this.height; y += apart) {
      const { process, name } = this.tracks[this.indexAt(y)];
      const label = process.rank === undefined ? name : `rank ${process.rank}`;
      pen.fillText(fitted(pen, label, this.timeline.scale.left - 24), 0, y);
    }
  }

  /**
   * Marks the tracks that the lanes are scrolled to.
   * @param {number} top @param {number} bottom
   */
  mark(top, bottom) {
    const shareAbove = (/** @type {number} */ y) => this.tracks.filter(({ lanes }) => lanes[0].top < y).length / Math.max(1, this.tracks.length);
    const from = shareAbove(top) * this.height, to = shareAbove(bottom) * this.height;
    Object.assign(this.marker.style, { left: this.timeline.scale.left - 8 + "px", top: from + "px", height: Math.max(3, to - from) + "px" });
  }

  /** @private @param {number} y */
  indexAt(y) {
    return Math.max(0, Math.min(this.tracks.length - 1, Math.floor((y / this.height) * this.tracks.length)));
  }

  /** @private @param {number} x @param {number} y */
  describe(x, y) {
    const { scale } = this.timeline, track = this.tracks[this.indexAt(y)];
    const length = scale.length / 100, around = { begin: timeAt(scale, x) - length / 2, length };
    return x < scale.left ? [titleOfTrack(track)] : [titleOfTrack(track), writeActivity(track, around)];
  }

  /** @private @param {number} index */
  select(index) {
    if (index in this.tracks) state.adjust(selectionKeys(this.tracks[index].lanes[0], viewed()));
  }

  /** @private @param {KeyboardEvent} event */
  press(event) {
    const page = Math.ceil(this.tracks.length / 10);
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = steps[event.key];
    if (step === undefined || hasModifier(event)) return;
    event.preventDefault();
    const current = this.tracks.findIndex((track) => track === this.timeline.selected?.lane?.track);
    this.select(Math.max(0, Math.min(this.tracks.length - 1, current + step)));
  }
}
