// Puts the page together.

/** @param {HTMLElement} parent */
function addFindings(parent) {
  if (data.findings.length === 0) parent.append(element("p", "", data.noFindings ?? "There are none."));
  for (const { kind, label, price, share, message, remedy } of data.findings) {
    const cost = element("div", "", element("strong", "", price));
    if (share > 0) cost.append(Object.assign(element("meter", ""), { value: share, low: 0, high: 0, optimum: 0 }));
    parent.append(element("div", "finding", cost, element("div", "",
      element("p", "", element("span", "kind", kind), element("b", "", label)),
      element("p", "", message),
      element("p", "faint", "Fix: " + remedy))));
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

/** @param {string} line @param {string} style is for a line that is no note */
const paragraph = (line, style) => element("p", line.startsWith("note: ") ? "note" : style, line);

byID("main").append(
  ...data.heading.map((line, i) => paragraph(line, ["", "faint"][i] ?? "note")),
  ...(data.sampling ?? []).map((line) => paragraph(line, "")),
  element("p", "", data.efficiency));
addFindings(section("Findings"));
if (data.tracks.length > 0 && data.window > 0) addTimeline(section("Timeline"));
if (data.topDown.length > 0) new Flame(section("Flame graph"));
if (data.curves.length > 0) addMemory(section("Memory"));
for (const table of data.tables) new SortedTable(section(table.title), table);
// The sections may have brought a scroll bar with them.
dispatchEvent(new Event("resize"));
