// The chart of live memory. It shows the same window as the timeline.

class MemoryChart {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.step = data.curves[0].step; // all have the same
    this.peaks = element("div", "peaks");
    const help = "Live bytes, in the timeline's window. Dragging zooms, and a double click shows all. Keys: + and - zoom, left and right pan, Home shows all.";
    this.holder = element("div", "picture");
    this.holder.tabIndex = 0;
    this.holder.setAttribute("role", "application");
    this.holder.setAttribute("aria-label", help);
    parent.append(this.peaks, leftOut(data.moreCurves, "spaces are"), element("p", "faint help", help), this.holder);

    const moments = data.curves[0].levels.map((_, i) => data.from + i * this.step);
    // One more point gives the last step its length.
    const columns = [[...moments, data.from + moments.length * this.step], ...data.curves.map(({ levels }) => [...levels, levels[levels.length - 1]])];
    this.chart = new uPlot(this.options(), columns, this.holder);
    this.refreshTip = explain(this.chart.over, (x) => this.describe(this.chart.posToVal(x, "x")));
    this.chart.over.addEventListener("dblclick", () => state.step({ from: "", to: "" }));
    this.holder.addEventListener("keydown", (event) => this.press(event));
    addEventListener("resize", () => this.chart.setSize(this.size()));
    state.watch(["from", "to"], () => this.showWindow());
    state.watchTheme(() => this.chart.redraw(false, true));
    searchable(parent, () => this.showPeaks());
    this.showWindow();
  }

  size() {
    return { width: this.holder.clientWidth, height: 220 };
  }

  /** @returns {uPlot.Options} */
  options() {
    const powersOfTwo = Array.from({ length: 64 }, (_, i) => 2 ** i);
    return {
      ...this.size(),
      ...chartOverTime({ incrs: powersOfTwo, values: (_, ticks) => ticks.map(formats.bytes) }),
      scales: { x: { time: false }, y: { range: () => [0, this.highest() * 1.05] } },
      series: [{}, ...data.curves.map((curve, i) => ({
        stroke: () => curveShades[i] + (this.isFound(curve) ? "" : "30"),
        fill: () => curveShades[i] + (this.isFound(curve) ? "22" : "08"),
        points: { show: false },
        paths: uPlot.paths.stepped({ align: 1 }),
      }))],
    };
  }

  /**
   * They have as many decimals as tell them apart, as on the timeline's axis.
   * @param {number[]} ticks
   */
  writeTicks(ticks) {
    const step = ticks.length > 1 ? ticks[1] - ticks[0] : 1;
    const decimals = Math.max(0, 10 - String(Math.round(step)).length);
    return ticks.map((ns) => (ns / 1e9).toFixed(decimals) + "s");
  }

  /** Returns the top of the axis. Where nothing is live that is the peak, since an axis needs a height. */
  highest() {
    const { from, to } = state.window;
    const inSight = data.curves.map(({ levels }) => Math.max(0, ...levels.slice(this.stepAt(from), this.stepAt(to) + 1)));
    return Math.max(...inSight) || data.curves[0].peak;
  }

  /** @param {number} moment */
  stepAt(moment) {
    return Math.floor((moment - data.from) / this.step);
  }

  /** @param {Curve} curve */
  isFound({ name }) {
    return state.matches(...wholeNames(name));
  }

  showPeaks() {
    const found = data.curves.filter((curve) => this.isFound(curve));
    this.peaks.replaceChildren(...found.map((curve) => leading(element("p", "",
      legendEntry(curveShades[data.curves.indexOf(curve)], ""), named(data.names[curve.name]), ": a peak of ",
      element("b", "", formats.bytes(curve.peak)), " at " + formats.moment(curve.peakAt), leadButton(curve.lead)), curve.lead)));
    this.chart.redraw(false, false);
    return found.length;
  }

  showWindow() {
    const { from, to } = state.window;
    this.chart.setScale("x", { min: from, max: to });
    this.refreshTip();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { from, to } = state.window, length = to - from;
    /** @type {Record<string, [number, number] | undefined>} how far each key moves the two ends, in lengths */
    const moves = { "+": [0.25, -0.25], "=": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.1, -0.1], ArrowRight: [0.1, 0.1], Home: [-Infinity, Infinity] };
    const move = moves[event.key];
    if (!move || hasModifier(event)) return;
    event.preventDefault();
    showChartWindow(from + move[0] * length, to + move[1] * length);
  }

  /** @param {number} moment */
  describe(moment) {
    const step = this.stepAt(moment);
    const levels = data.curves.map(({ name, levels }) => `${data.names[name].brief ?? data.names[name].whole}: ${formats.bytes(levels[step] ?? 0)}`);
    return [`The most in the ${formats.time(this.step)} from ${formats.moment(data.from + step * this.step)}`, ...levels];
  }
}

addPart(60, () => {
  if (data.curves.length > 0 && data.window > 0) new MemoryChart(section("Memory"));
});
