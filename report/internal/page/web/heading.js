// The header, and what the report is about.

/** @param {Name} line @param {string} style is for a line that is no note */
const paragraph = (line, style) => element("p", line.whole.startsWith("note: ") ? "note" : style, line.brief ?? line.whole);

/** The header stays in sight, and grows as its links wrap. Whatever is scrolled to must stop beneath it. */
function keepClearOfHeader() {
  const header = /** @type {HTMLElement} */ (document.querySelector("header"));
  const measure = () => document.documentElement.style.setProperty("--header", header.offsetHeight + "px");
  addEventListener("resize", measure);
}

addPart(10, () => {
  if (data.ranks) document.querySelector("h1")?.append(element("span", "badge", "only " + data.ranks));
  const [first, ...others] = data.efficiency ?? [];
  byID("main").append(element("div", "heading",
    ...data.heading.map((line, i) => paragraph(data.names[line], i === 1 ? "faint" : "")),
    ...(data.sampling ?? []).map((whole) => paragraph({ whole }, "")),
    first ? element("p", "", element("b", "", first)) : "",
    ...others.map((line) => element("p", "factor", line))));
  keepClearOfHeader();
});

addPart(1000, addSearchBox);
