// The charts of counters and gauges. They show the same window as the timeline.

class MetricChart {
  /** @param {HTMLElement} parent @param {Metric} metric */
  constructor(parent, metric) {
    this.metric = metric;
    this.holder = element("div", "picture");
    this.box = element("div", "metric", element("p", "", named(data.names[metric.name]), ": ", element("b", "", metric.summary)), this.holder);
    parent.append(this.box);

    const moments = Array.from({ length: metric.levels.length + 1 }, (_, i) => metric.from + i * metric.step);
    const end = Math.max(data.from + data.window, moments[moments.length - 1] + 1);
    this.chart = new uPlot(this.options(), [[...moments, end], [...metric.levels, metric.last, metric.last]], this.holder);
    this.refreshTip = explain(this.chart.over, (x) => this.describe(this.chart.posToVal(x, "x")));
    this.chart.over.addEventListener("dblclick", () => state.step({ from: "", to: "" }));
    addEventListener("resize", () => this.fit());
    state.watch(["from", "to"], () => this.showWindow());
    state.watchTheme(() => this.chart.redraw(false, true));
    this.showWindow();
  }

  size() {
    return { width: this.holder.clientWidth, height: 120 };
  }

  fit() {
    if (!this.box.hidden) this.chart.setSize(this.size());
  }

  /** @returns {uPlot.Options} */
  options() {
    const { levels, last } = this.metric;
    const least = Math.min(0, last, ...levels), most = Math.max(0, last, ...levels);
    return {
      ...this.size(),
      ...chartOverTime({ values: (_, ticks) => ticks.map((tick) => this.write(tick)) }),
      scales: { x: { time: false }, y: { range: () => [least, most > least ? most : 1] } },
      series: [{}, { stroke: () => curveShades[0], fill: () => curveShades[0] + "22", points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }) }],
    };
  }

  /** @param {number} value @returns {string} */
  write(value) {
    if (value < 0) return "-" + this.write(-value);
    if (this.metric.unit === "bytes") return formats.bytes(value);
    if (this.metric.unit === "seconds") return formats.time(value * 1e9);
    return String(value >= 1000 ? Math.round(value) : Number(value.toPrecision(4)));
  }

  showWindow() {
    const { from, to } = state.window;
    this.chart.setScale("x", { min: from, max: to });
    this.refreshTip();
  }

  /** Hides the chart unless the search finds it, and returns whether it does. */
  showIfFound() {
    this.box.hidden = !state.matches(...wholeNames(this.metric.name));
    this.fit();
    return !this.box.hidden;
  }

  /** @param {number} moment */
  describe(moment) {
    const { from, step, levels, last } = this.metric, index = Math.floor((moment - from) / step);
    if (index < 0) return ["No value yet"];
    return [`The most in the ${formats.time(step)} from ${formats.moment(from + index * step)}`, this.write(levels[index] ?? last)];
  }
}

addPart(65, () => {
  if (data.metrics.length === 0 || data.window === 0) return;
  const parent = section("Metrics");
  const help = "Gauges, and the running totals of counters, in the timeline's window. Dragging zooms, and a double click shows all.";
  parent.append(element("p", "faint", help), leftOut(data.moreMetrics, "metrics are"));
  const charts = data.metrics.map((metric) => new MetricChart(parent, metric));
  searchable(parent, () => charts.filter((chart) => chart.showIfFound()).length);
});
