// Showing names: briefly until asked for all, and with what the search found in them marked.

/** @param {number} construct */
function briefLabel(construct) {
  const { label, brief } = data.constructs[construct];
  return brief ?? label;
}

/** @param {number} construct @returns {Name} */
function nameOfConstruct(construct) {
  const { label, brief } = data.constructs[construct];
  return { whole: label, brief };
}

/** @param {NameIndex[]} names */
function wholeNames(...names) {
  return names.map((index) => data.names[index].whole);
}

/**
 * Returns where each piece of the search is in a text, or nothing unless all are.
 * @param {string} text @returns {[number, number][]}
 */
function matchesIn(text) {
  /** @type {[number, number][]} */
  const found = [];
  let from = 0;
  for (const piece of state.sought) {
    const pattern = new RegExp(piece.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
    pattern.lastIndex = from;
    const match = pattern.exec(text);
    if (!match) return [];
    from = pattern.lastIndex;
    found.push([match.index, from]);
  }
  return found;
}

/** @param {string} text */
function marked(text) {
  const shown = element("span", "");
  let end = 0;
  for (const [from, to] of matchesIn(text)) {
    shown.append(text.slice(end, from), element("mark", "", text.slice(from, to)));
    end = to;
  }
  shown.append(text.slice(end));
  return shown;
}

/**
 * Returns a name's brief form. If the search found something that this leaves out, that follows it.
 * @param {Name} name
 */
function briefly({ whole, brief }) {
  const shown = marked(brief ?? whole);
  const hidden = brief && !state.matches(brief) ? matchesIn(whole) : [];
  const around = 16;
  for (const [from, to] of hidden) {
    shown.append(element("span", "faint", " …" + whole.slice(Math.max(0, from - around), from),
      element("mark", "", whole.slice(from, to)), whole.slice(to, to + around) + "…"));
  }
  return shown;
}

/**
 * Returns a name, with a button that unfolds it if it is long.
 * @param {Name} name
 */
function named(name) {
  let shown = briefly(name);
  if (!name.brief) return shown;
  const toggle = button("", () => {
    const isWhole = toggle.getAttribute("aria-expanded") === "true";
    const other = isWhole ? briefly(name) : marked(name.whole);
    other.classList.toggle("whole", !isWhole);
    shown.replaceWith(other);
    shown = other;
    toggle.setAttribute("aria-expanded", String(!isWhole));
  });
  toggle.className = "unfold";
  toggle.setAttribute("aria-expanded", "false");
  toggle.setAttribute("aria-label", "The whole name");
  return element("span", "", shown, toggle);
}
