// What the parts that are lists share.

const pageOfEntries = 15;

/**
 * Returns a button that follows a lead, or else nothing.
 * @param {Lead} lead @param {string} [title]
 */
function leadButton(lead, title = "") {
  if (lead === 0) return "";
  const made = button(title, () => follow(lead));
  made.className = "lead";
  made.title = "Show in the timeline";
  if (title === "") made.setAttribute("aria-label", made.title);
  return made;
}

/**
 * Lets a click anywhere in an element follow a lead, unless it is on a control or has selected text.
 * @template {HTMLElement} T
 * @param {T} target @param {Lead} lead
 */
function leading(target, lead) {
  if (lead === 0) return target;
  target.classList.add("leading");
  target.addEventListener("click", (event) => {
    const isOnControl = event.target instanceof Element && event.target.closest("button, .whole") !== null;
    if (!isOnControl && getSelection()?.isCollapsed) follow(lead);
  });
  return target;
}

/** Shows a page of a list's entries, and more on request. Its key in the address is "rows." and the section's id. */
class Pager {
  /** @param {HTMLElement} parent its section @param {() => void} draw */
  constructor(parent, draw) {
    this.key = "rows." + parent.id;
    this.count = 0;
    this.button = button("", () => state.step({ [this.key]: this.limit < this.count ? String(this.next) : "" }));
    this.button.className = "more";
    state.watch([this.key], draw);
  }

  get limit() {
    return Number(state.get(this.key)) >= 1 ? Number(state.get(this.key)) : pageOfEntries;
  }

  /** Thousands of rows at once would hold up the page. */
  get next() {
    const step = 500;
    return Math.min(this.count, this.limit + step);
  }

  /** @template T @param {T[]} entries */
  page(entries) {
    this.count = entries.length;
    this.button.hidden = this.count <= Math.min(this.limit, pageOfEntries);
    if (this.count <= this.limit) this.button.textContent = "Show fewer";
    else this.button.textContent = this.next === this.count ? `Show all ${this.count}` : `Show ${this.next} of ${this.count}`;
    return entries.slice(0, this.limit);
  }
}

/** @param {number} count @param {string} things */
function leftOut(count, things) {
  return count > 0 ? element("p", "faint", `${count} more ${things} left out, and not searched; weft report --json has all.`) : "";
}

/** @param {string} shade @param {string} title */
function legendEntry(shade, title) {
  const swatch = element("span", "swatch");
  swatch.style.backgroundColor = shade;
  return element("span", "entry", swatch, marked(title));
}

/**
 * Returns a part of a bar.
 * @param {number} share @param {string} shade
 */
function gaugePart(share, shade) {
  const made = element("span", "");
  made.style.width = 100 * Math.max(0, share) + "%";
  made.style.backgroundColor = shade;
  return made;
}
