// Drawing on canvases.

/** @param {string} name one of the colours of page.css */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue("--" + name);
}

// Work is in cool hues, waiting in warm ones and overhead in grey, so the picture reads without its labels.
/** @param {Construct} construct */
function shadeOf({ label, sort, activity }) {
  let hash = 0;
  for (const letter of label + sort) hash = (hash * 31 + (letter.codePointAt(0) ?? 0)) % 9973;
  if (sort.endsWith("/idle")) return "hsl(40 25% 88%)";
  if (sort.endsWith("/function") && activity === "active") return `hsl(${50 + (hash % 45)} 60% 78%)`;
  if (activity === "sleep") return `hsl(${12 + (hash % 24)} 90% 74%)`;
  if (activity === "active" && !sort.endsWith("(launch only)")) return `hsl(${140 + (hash % 110)} 55% 74%)`;
  return `hsl(265 ${8 + (hash % 14)}% 80%)`;
}

/** @type {string[]} by the index of the construct */
const shades = [];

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
  shades[index] ??= shadeOf(data.constructs[index]);
  pen.fillStyle = shades[index];
  pen.fillRect(x, y, width > 3 ? width - 0.5 : width, barHeight - 1);
  const letters = Math.floor((width - 6) / 6.4);
  if (letters >= 4) {
    const { sort } = data.constructs[index];
    const label = briefLabel(index);
    const kind = sort.slice(sort.indexOf("/") + 1); // first, since one line of code has spans of several
    const text = kind === "unknown" || kind === "function" ? label : `${kind}: ${label}`;
    pen.fillStyle = "#1c2330";
    pen.fillText(text.length > letters ? text.slice(0, letters - 1) + "…" : text, x + 3, y + barHeight / 2, width - 6);
  }
}
