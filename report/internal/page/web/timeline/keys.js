// The keyboard in the timeline. It needs no click: the keys work whenever the lanes are in sight.

const timelineHelp = "Drag or ← → pans. Ctrl and the wheel, a double click, or + − zooms; Home shows all. " +
  "A click or Enter selects; then ↑ ↓ and Shift with ← → move the selection, F zooms to it and Esc drops it. " +
  "N and P go through what the search found.";

/** @param {Timeline} timeline @param {KeyboardEvent} event */
function isForTimeline({ parent, scroller }, event) {
  const { target } = event;
  if (event.defaultPrevented || hasModifier(event) || target instanceof HTMLInputElement) return false;
  const isInSight = (/** @type {Element} */ shown) => {
    const { top, bottom } = shown.getBoundingClientRect();
    return bottom > (document.querySelector("header")?.getBoundingClientRect().bottom ?? 0) && top < innerHeight;
  };
  const focus = target instanceof Element && target !== document.body ? target : undefined;
  if (event.key === "Enter" && focus?.matches("a, button, summary")) return false;
  const isElsewhere = focus && !parent.contains(focus) && focus.matches("[role=application]") && isInSight(focus);
  return !isElsewhere && isInSight(scroller);
}

/**
 * Returns what a key does, or nothing if it is left to the browser.
 * @param {Timeline} timeline @param {KeyboardEvent} event
 */
function actionOf(timeline, { key, shiftKey }) {
  const { selected, layout, scroller } = timeline;
  const view = viewed(), panShare = 0.1, zoomFactor = 0.7;
  const middleOf = (/** @type {Interval} */ shown) => Math.max(shown.begin, view.begin) + Math.max(0, overlapOf(shown, view)) / 2;
  const first = () => besideAcrossLanes(layout, layout.lanes.find(({ top }) => top >= scroller.scrollTop), 1, middleOf(view));
  const along = (/** @type {1 | -1} */ step) => () => moveSelection(selected?.block ? besideOnLane(selected, step) : first());
  const across = (/** @type {1 | -1} */ step) => selected && (() => moveSelection(besideAcrossLanes(layout, selected.lane, step, middleOf(selected))));
  const match = (/** @type {1 | -1} */ step) => () => moveSelection(nextMatch(layout, selected, step));
  const pan = (/** @type {1 | -1} */ step) => () => panView(step * panShare);
  // It zooms about the selection, if that is in view.
  const pivot = selected && overlapOf(selected, view) >= 0 ? (middleOf(selected) - view.begin) / view.length : 0.5;
  const zoomIn = () => zoomView(zoomFactor, pivot), zoomOut = () => zoomView(1 / zoomFactor, pivot);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: shiftKey ? along(-1) : pan(-1), ArrowRight: shiftKey ? along(1) : pan(1), a: pan(-1), d: pan(1),
    "+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut, Home: showAllTime,
    ArrowUp: across(-1), ArrowDown: across(1), n: match(1), p: match(-1),
    Enter: () => moveSelection(selected ?? first()),
    f: selected && (() => state.step(keysAround(selected))),
    Escape: selected && (() => state.step(selectionKeys())),
    c: timeline.hasPath ? () => pathSwitch.flip() : undefined,
    m: timeline.messages.length > 0 ? () => messageSwitch.flip() : undefined,
  };
  return actions[key.length === 1 ? key.toLowerCase() : key];
}

/** @param {Timeline} timeline */
function listenToKeys(timeline) {
  addEventListener("keydown", (event) => {
    const action = isForTimeline(timeline, event) && actionOf(timeline, event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
