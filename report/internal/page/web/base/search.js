// The one search box. Each part filters or highlights by itself, and says here how much it found.

/** @type {Map<HTMLElement, number>} by section */
const matchCounts = new Map();

/**
 * Calls show now, and whenever the search changes. It returns how many things in the section match.
 * @param {HTMLElement} parent the section @param {() => number} show
 */
function searchable(parent, show) {
  const found = element("span", "found");
  parent.querySelector("h2")?.after(found);
  const update = () => {
    const count = show();
    const isSearching = state.sought.length > 0;
    matchCounts.set(parent, count);
    found.textContent = isSearching ? writeMatches(count) : "";
    document.querySelector(`nav a[href="#at=${parent.id}"]`)?.classList.toggle("unmatched", isSearching && count === 0);
  };
  state.watch(["q"], update);
  update();
}

/** @param {number} count */
function writeMatches(count) {
  return ["no matches", "1 match"][count] ?? `${count} matches`;
}

/** @param {KeyboardEvent} event */
function hasModifier({ ctrlKey, metaKey, altKey }) {
  return ctrlKey || metaKey || altKey;
}

/** It is called after the parts are built, so that they count before it adds up. */
function addSearchBox() {
  const box = element("input", "");
  box.type = "search";
  box.spellcheck = false;
  box.placeholder = "Search (press /); * is any text";
  box.setAttribute("aria-label", "Search");
  const total = element("output", "found");
  byID("search").append(total, box);

  const show = () => {
    if (box.value !== state.get("q")) box.value = state.get("q");
    const count = [...matchCounts.values()].reduce((sum, more) => sum + more, 0);
    total.textContent = state.sought.length > 0 ? writeMatches(count) : "";
  };
  state.watch(["q"], show);
  show();
  box.addEventListener("input", () => state.adjust({ q: box.value }));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape") state.step({ q: "" });
    if (event.key !== "Enter") return;
    const first = [...matchCounts].find(([, count]) => count > 0)?.[0];
    first?.scrollIntoView();
    first?.focus({ preventScroll: true });
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || hasModifier(event) || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}
