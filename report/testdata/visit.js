// Runs in the page before its own scripts. Once they have, it uses the page as a
// reader would, and leaves what it saw in an <output> for html_test.go.

/** @type {string[]} */
const errors = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("securitypolicyviolation", ({ blockedURI }) => errors.push("blocked " + blockedURI));

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(selector)));
/** @param {string} selector */
const texts = (selector) => all(selector).map((found) => found.textContent);
/** @param {string} within @param {string} title */
const press = (within, title) => all(within + " button").find((found) => found.textContent === title)?.click();

/** @param {string} within */
const canvasOf = (within) => /** @type {HTMLCanvasElement | undefined} */ (all(within + " canvas").pop());

/** @param {HTMLCanvasElement | undefined} canvas */
function isPainted(canvas) {
  const pixels = canvas?.getContext("2d")?.getImageData(canvas.width / 2, 0, canvas.width / 2, canvas.height).data ?? [];
  return Array.from(pixels).some((red, i) => i % 4 === 0 && Math.max(pixels[i + 1], pixels[i + 2]) > red + 50); // the hues of work
}

/** @param {string} within @param {string} type @param {number} across @param {number} row */
function point(within, type, across, row) {
  const canvas = canvasOf(within), box = canvas?.getBoundingClientRect() ?? new DOMRect();
  canvas?.dispatchEvent(new PointerEvent(type, { clientX: box.left + across * box.width, clientY: box.top + (row + 0.5) * 17 }));
  return texts("#tip")[0];
}

addEventListener("load", () => {
  const painted = Object.fromEntries(["timeline", "flame-graph", "memory"].map((id) => [id, isPainted(canvasOf("#" + id))]));
  const tips = [point("#timeline", "pointermove", 0.8, 2), point("#flame-graph", "pointermove", 0.1, 1)];
  point("#flame-graph", "click", 0.1, 1);
  tips.push(point("#flame-graph", "pointermove", 0.99, 1));

  const ranges = texts("#timeline code");
  press("#timeline", "Zoom in");
  ranges.push(...texts("#timeline code"));
  canvasOf("#timeline")?.dispatchEvent(new KeyboardEvent("keydown", { key: "d" }));
  ranges.push(...texts("#timeline code"));

  const sorted = [0, 1].map(() => {
    press("#spans", "Total");
    return texts("#spans tbody tr:first-child td")[4];
  });
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify({
    errors, painted, tips, ranges, sorted, title: document.title, sections: texts("h2"), notes: texts("#timeline > p"),
    findings: texts(".finding p:first-child"), foreign: all("img").length, requests: performance.getEntriesByType("resource").length,
  });
});
