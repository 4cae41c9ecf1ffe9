// The tooltip.

/**
 * Shows what is under the pointer. Call the function that it returns whenever the canvas is drawn again.
 * @param {HTMLElement} canvas
 * @param {(x: number, y: number) => string[]} describe
 */
function explain(canvas, describe) {
  const tip = byID("tip");
  /** @type {PointerEvent | undefined} the last one, while the pointer is over the canvas */
  let pointer;
  const refresh = () => {
    if (!pointer) return;
    const [x, y] = pointOf(canvas, pointer);
    const isInside = x >= 0 && y >= 0 && x < canvas.clientWidth && y < canvas.clientHeight;
    const lines = isInside ? describe(x, y) : [];
    tip.hidden = lines.length === 0;
    tip.textContent = lines.join("\n");
    tip.style.left = "0"; // so that the edge of the window does not squeeze it as it is measured
    tip.style.left = Math.max(0, Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 24)) + "px";
    tip.style.top = Math.max(0, Math.min(pointer.clientY + 14, innerHeight - tip.offsetHeight - 4)) + "px";
  };
  canvas.addEventListener("pointermove", (event) => {
    pointer = event;
    refresh();
  });
  canvas.addEventListener("pointerleave", () => {
    pointer = undefined;
    tip.hidden = true;
  });
  addEventListener("scroll", refresh);
  return refresh;
}
