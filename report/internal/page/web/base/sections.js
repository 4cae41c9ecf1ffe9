// The parts of the page, and their sections.

/** @type {{ order: number, build: () => void }[]} */
const parts = [];

/**
 * Has buildPage build a part, once all scripts are loaded. Parts are built from the lowest order up.
 * @param {number} order @param {() => void} build
 */
function addPart(order, build) {
  parts.push({ order, build });
}

/** It is called after the last script. */
function buildPage() {
  for (const { build } of parts.sort((a, b) => a.order - b.order)) build();
  // The sections may have brought a scroll bar with them.
  dispatchEvent(new Event("resize"));
  const openAtSection = () => document.getElementById(state.get("at"))?.scrollIntoView();
  state.watch(["at"], openAtSection);
  openAtSection();
}

/**
 * Adds a section to the page, and a link to it.
 * @param {string} title
 */
function section(title) {
  const made = element("section", "", element("h2", "", title));
  made.id = title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  made.tabIndex = -1;
  const link = element("a", "", title);
  link.href = "#at=" + made.id;
  link.addEventListener("click", (event) => {
    event.preventDefault();
    state.step({ at: made.id });
    made.scrollIntoView();
    made.focus({ preventScroll: true }); // so that Tab goes on from here
  });
  byID("nav").append(link);
  byID("main").append(made);
  return made;
}
