// The mouse in the timeline.

/** A press that moves less than this is a click. */
const leastDrag = 4;

/** @param {Timeline} timeline */
function listenToPointer(timeline) {
  const { canvas, scroller } = timeline;
  /** @param {MouseEvent} event */
  const across = (event) => Math.max(0, (pointOf(canvas, event)[0] - timeline.scale.left) / timeline.scale.width);
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) zoomView(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), across(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) panView(event.deltaX / timeline.scale.width);
    else return;
    event.preventDefault();
  }, { passive: false });
  canvas.addEventListener("dblclick", (event) => zoomView(0.25, across(event)));

  /** @type {{ x: number, y: number, view: Interval, isDrag: boolean } | undefined} */
  let press;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    press = { x: event.clientX, y: event.clientY, view: viewed(), isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) return;
    const right = event.clientX - press.x, down = event.clientY - press.y, { view } = press;
    press.isDrag ||= Math.hypot(right, down) >= leastDrag;
    if (!press.isDrag) return;
    scroller.scrollTop -= down;
    press.y = event.clientY;
    state.adjust(viewKeys(view.begin - (right / timeline.scale.width) * view.length, view.length));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press && !press.isDrag) {
      const under = timeline.at(...pointOf(canvas, event));
      state.step(selectionKeys(under?.lane, under));
    }
    press = undefined;
    state.finishAdjusting();
  });
  canvas.addEventListener("pointercancel", () => (press = undefined));
}
