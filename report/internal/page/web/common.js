// What the parts of the page share. Text is only ever appended as text, never parsed.

/** @param {string} id */
function byID(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const data = JSON.parse(byID("data").textContent ?? "");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} title @param {() => void} action */
function button(title, action) {
  const made = element("button", "", title);
  made.addEventListener("click", action);
  return made;
}

/**
 * Adds a section to the page, and a link to it.
 * @param {string} title
 */
function section(title) {
  const made = element("section", "", element("h2", "", title));
  made.id = title.toLowerCase().replace(/ /g, "-");
  const link = element("a", "", title);
  link.href = "#" + made.id;
  byID("nav").append(link);
  byID("main").append(made);
  return made;
}

/** @param {number} value @param {number} base @param {string[]} units */
function scaled(value, base, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= base;
  return `${value.toFixed(unit === 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${units[unit]}`;
}

/** @type {Record<Unit, (value: number) => string>} */
const formats = {
  time: (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]),
  moment: (ns) => (ns / 1e9).toFixed(6) + "s",
  count: (n) => n.toLocaleString("en"),
  id: String,
  share: (fraction) => (100 * fraction).toFixed(1) + "%",
  ratio: (n) => n.toFixed(2),
  bytes: (n) => scaled(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
  rate: (n) => formats.bytes(n) + "/s",
};

/** @param {string} name one of the colours of page.css */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue("--" + name);
}

// Work is in cool hues, waiting in warm ones and overhead in grey, so the picture reads without its labels.
const shades = data.constructs.map(({ label, sort, activity }) => {
  let hash = 0;
  for (const letter of label + sort) hash = (hash * 31 + (letter.codePointAt(0) ?? 0)) % 9973;
  if (sort.endsWith("/idle")) return "hsl(40 25% 88%)";
  if (sort.endsWith("/function") && activity === "active") return `hsl(${50 + (hash % 45)} 60% 78%)`;
  if (activity === "sleep") return `hsl(${12 + (hash % 24)} 90% 74%)`;
  if (activity === "active" && !sort.endsWith("(launch only)")) return `hsl(${140 + (hash % 110)} 55% 74%)`;
  return `hsl(265 ${8 + (hash % 14)}% 80%)`;
});

/**
 * Sizes a canvas, clears it, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
function surface(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = width + "px";
  canvas.style.height = height + "px";
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

const barHeight = 17;

/**
 * Draws a bar for a construct, with as much of its name as fits.
 * @param {CanvasRenderingContext2D} pen @param {number} index
 * @param {number} x @param {number} y @param {number} width
 */
function bar(pen, index, x, y, width) {
  pen.fillStyle = shades[index];
  pen.fillRect(x, y, width > 3 ? width - 0.5 : width, barHeight - 1);
  const letters = Math.floor((width - 6) / 6.4);
  if (letters >= 4) {
    const { label, sort } = data.constructs[index];
    const kind = sort.slice(sort.indexOf("/") + 1); // first, since one line of code has spans of several
    const text = kind === "unknown" || kind === "function" ? label : `${kind}: ${label}`;
    pen.fillStyle = "#1c2330";
    pen.fillText(text.length > letters ? text.slice(0, letters - 1) + "…" : text, x + 3, y + barHeight / 2, width - 6);
  }
}

/**
 * Shows what is under the pointer.
 * @param {HTMLCanvasElement} canvas
 * @param {(x: number, y: number) => string[]} describe
 */
function explain(canvas, describe) {
  const tip = byID("tip");
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", (event) => {
    const lines = describe(...pointOf(canvas, event));
    tip.hidden = lines.length === 0;
    tip.textContent = lines.join("\n");
    tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)) + "px";
    tip.style.top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4) + "px";
  });
}

/** @param {HTMLElement} within @param {MouseEvent} event @returns {[number, number]} */
function pointOf(within, event) {
  const { left, top } = within.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}
