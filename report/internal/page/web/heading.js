// What the report is about.

/** @param {string} line @param {string} style is for a line that is no note */
const paragraph = (line, style) => element("p", line.startsWith("note: ") ? "note" : style, line);

addPart(10, () => byID("main").append(
  ...data.heading.map((line, i) => paragraph(line, ["", "faint"][i] ?? "note")),
  ...(data.sampling ?? []).map((line) => paragraph(line, "")),
  element("p", "", data.efficiency)));
