// What the charts over time share.

const curveShades = ["#3d8bd4", "#f0803c", "#2fa37a", "#b05fd0", "#d14b62", "#a38a1f", "#2aa7b8", "#8f86a3"];

/**
 * Returns the options of a chart that zooms by dragging, but for its size, scales and series.
 * @param {Pick<uPlot.Axis, "incrs" | "values">} valueAxis
 * @returns {Omit<uPlot.Options, "width" | "height" | "scales" | "series">}
 */
function chartOverTime(valueAxis) {
  const line = { stroke: () => colour("rule"), width: 1 }, axis = { stroke: () => colour("faint"), grid: line, ticks: line };
  const roundTimes = Array.from({ length: 17 }, (_, i) => [10 ** i, 2 * 10 ** i, 5 * 10 ** i]).flat();
  return {
    padding: [10, 44, 0, 0], // the last label is centred on the edge
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 3 }, bind: { dblclick: () => null } },
    hooks: { setSelect: [zoomToChartSelection] },
    axes: [
      { ...axis, size: 30, space: 100, incrs: roundTimes, values: (_, ticks) => ticks.map(exactMoment) },
      { ...axis, size: 72, ...valueAxis },
    ],
  };
}

/** @param {uPlot} chart */
function zoomToChartSelection(chart) {
  const { left, width } = chart.select;
  if (width === 0) return;
  chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  showChartWindow(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
}

/**
 * Keeps the length, as far as the page's window allows.
 * @param {number} from @param {number} to
 */
function showChartWindow(from, to) {
  const shortest = 10, length = Math.min(data.window, Math.max(shortest, to - from));
  const start = Math.max(data.from, Math.min(from, data.from + data.window - length));
  state.step(windowKeys(start, start + length));
}
