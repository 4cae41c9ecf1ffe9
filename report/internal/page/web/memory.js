// The chart of live memory.

/** @param {HTMLElement} parent */
function addMemory(parent) {
  const palette = ["#3d8bd4", "#f0803c", "#2fa37a", "#b05fd0", "#d14b62", "#a38a1f", "#2aa7b8", "#8f86a3"];
  const holder = element("div", "");
  parent.append(holder);
  const size = () => ({ width: holder.clientWidth, height: 220 });
  const axis = { stroke: colour("faint"), grid: { stroke: colour("rule"), width: 1 } };
  const { step, levels } = data.curves[0];
  const chart = new uPlot({
    ...size(),
    scales: { x: { time: false }, y: { range: (_, _least, most) => [0, most * 1.05] } },
    axes: [
      { ...axis, values: (_, ticks) => ticks.map((seconds) => `${+seconds.toFixed(9)} s`) },
      { ...axis, size: 80, incrs: Array.from({ length: 50 }, (_, i) => 2 ** i), values: (_, ticks) => ticks.map(formats.bytes) },
    ],
    series: [
      { label: "at", value: (_, seconds) => (seconds == null ? "" : formats.moment(seconds * 1e9)) },
      ...data.curves.map(({ name }, i) => /** @type {uPlot.Series} */ ({
        label: name, stroke: palette[i], fill: palette[i] + "22", points: { show: false },
        paths: uPlot.paths.stepped({ align: 1 }), value: (_, bytes) => (bytes == null ? "" : formats.bytes(bytes)),
      })),
    ],
  }, [levels.map((_, i) => (data.from + i * step) / 1e9), ...data.curves.map((curve) => curve.levels)], holder);
  addEventListener("resize", () => chart.setSize(size()));
}

addPart(60, () => {
  if (data.curves.length > 0) addMemory(section("Memory"));
});
