// The findings.

const findingsWithOpenSource = 3;

/** @param {Source} source @param {boolean} isOpen */
function sourceElement({ path, first = 1, line, lines = [], missing }, isOpen) {
  if (missing) return element("p", "faint no-source", "No source: " + missing);
  const code = element("pre", "", ...lines.map((text, i) => {
    const shown = element("div", first + i === line ? "here" : "", marked(text));
    shown.dataset.line = String(first + i);
    return shown;
  }));
  const made = element("details", "source", element("summary", "", `${path}:${line}`), code);
  made.open = isOpen;
  return made;
}

/** @param {string | undefined} period */
function periodBadge(period) {
  return period ? element("span", "badge period", marked(period)) : "";
}

/**
 * The first few findings show their lines, unless an earlier one has the same.
 * @param {Source} source @param {number} position @param {Finding[]} shown
 */
function startsOpen({ path, line }, position, shown) {
  return position < findingsWithOpenSource && position === shown.findIndex(({ source }) => source?.path === path && source?.line === line);
}

/** @param {Finding} finding @param {number} position @param {Finding[]} shown */
function findingElement({ kind, label, period, price, share, message, remedy, lead, source }, position, shown) {
  const cost = element("div", "", element("strong", "", price));
  if (share > 0) cost.append(element("div", "gauge", gaugePart(share, "var(--cost)")));
  const title = element("p", "", element("span", "badge", marked(kind)), periodBadge(period), element("b", "", named(data.names[label])), leadButton(lead));
  return element("div", "finding", cost, element("div", "",
    leading(title, lead),
    element("p", "", named(data.names[message])),
    element("p", "faint", "Fix: ", named(data.names[remedy])),
    source ? sourceElement(source, startsOpen(source, position, shown)) : ""));
}

/** @param {Finding} finding */
function findingMatches({ kind, period = "", label, message, remedy }) {
  return state.matches(kind, period, ...wholeNames(label, message, remedy));
}

addPart(20, () => {
  const parent = section("Findings");
  const list = element("div", "");
  const show = () => {
    const found = data.findings.filter(findingMatches);
    list.replaceChildren(...pager.page(found).map(findingElement));
    return found.length;
  };
  const pager = new Pager(parent, show);
  if (data.findings.length === 0) parent.append(element("p", "", data.noFindings ?? "There are none."));
  parent.append(list, pager.button, leftOut(data.moreFindings, "findings are"));
  searchable(parent, show);
});
