// What is selected. The address has it as span=TRACK_LANE_BEGIN_LENGTH, and as why the lead that chose it.

/** @param {number} track @param {number} lane @param {Interval} interval */
function selectionKey(track, lane, { begin, length }) {
  return [track, lane, Math.round(begin), Math.round(length)].join("_");
}

/**
 * Returns the keys that select something, or nothing.
 * @param {Lane} [lane] @param {Interval} [interval]
 */
function selectionKeys(lane, interval) {
  return { span: lane && interval ? selectionKey(lane.track.index, lane.id, interval) : "", why: "" };
}

/**
 * Returns nothing if the address names what the page lacks.
 * @param {Track[]} tracks @returns {Selected | undefined}
 */
function readSelection(tracks) {
  const numbers = /^(-1|\d+)_(-?\d+)_(-?\d+)_(\d+)$/.exec(state.get("span"))?.slice(1).map(Number);
  if (!numbers) return undefined;
  const [track, id, begin, length] = numbers;
  if (track < 0) return { begin, length };
  const lane = tracks[track]?.lanes.find((known) => known.id === id);
  const alike = lane?.blocks.filter((block) => block.begin === begin && block.length === length) ?? [];
  const block = alike.find(({ count }) => count === 1) ?? alike[0];
  return block || lane?.id === activityLane ? { lane, block, begin, length } : undefined;
}

/** @param {Lead} lead */
function keyOfLead(lead) {
  const [track, lane, begin, length] = data.timeline.leads[lead];
  return selectionKey(track, lane, { begin, length });
}

/** Says why a lead chose what is selected, if one did. */
function whySelected() {
  const lead = Number(state.get("why")), { leads, texts } = data.timeline;
  return lead > 0 && lead in leads && keyOfLead(lead) === state.get("span") ? texts[leads[lead][6]] : "";
}

/**
 * Returns the interval at a time, or the nearest within some reach. Of several, it takes the shortest.
 * @template {Interval} T
 * @param {T[]} all @param {number} time @param {number} reach
 */
function nearest(all, time, reach) {
  /** @type {T | undefined} */
  let found;
  let least = reach;
  for (const interval of all) {
    const distance = Math.max(0, interval.begin - time, time - endOf(interval));
    if (distance < least || (distance === least && interval.length < (found?.length ?? Infinity))) [found, least] = [interval, distance];
  }
  return found;
}

/**
 * Returns the block before or after a selection, on its lane.
 * @param {Selected} from @param {1 | -1} step @returns {Selected | undefined}
 */
function besideOnLane({ lane, block }, step) {
  const next = lane && block && lane.blocks[lane.blocks.indexOf(block) + step];
  return next && { ...next, lane, block: next };
}

/**
 * Returns the block that is nearest to a time in the next lane that has one in view.
 * @param {Layout} layout @param {Lane | undefined} from @param {1 | -1} step @param {number} time @returns {Selected | undefined}
 */
function besideAcrossLanes(layout, from, step, time) {
  const view = viewed();
  for (let i = (from ? layout.lanes.indexOf(from) : -1) + step; i in layout.lanes; i += step) {
    const lane = layout.lanes[i];
    const block = nearest(lane.blocks.filter((other) => overlapOf(other, view) >= 0), time, Infinity);
    if (block) return { ...block, lane, block };
  }
  return undefined;
}

/**
 * Returns the block that the search found next in time, on any lane. After the last comes the first.
 * @param {Layout} layout @param {Selected | undefined} from @param {1 | -1} step @returns {Selected | undefined}
 */
function nextMatch(layout, from, step) {
  /** @type {Selected[]} */
  const all = layout.lanes.flatMap((lane) => lane.blocks.filter((block) => layout.matches(lane, block)).map((block) => ({ ...block, lane, block })));
  all.sort((a, b) => a.begin - b.begin);
  const own = all.findIndex(({ block }) => block === from?.block);
  if (own >= 0) return all[(own + step + all.length) % all.length];
  const { begin } = from ?? viewed();
  const after = Math.max(0, all.findIndex((match) => match.begin >= begin));
  return all[step > 0 ? after : (after - 1 + all.length) % all.length];
}

/**
 * Selects something, and pans if it is out of view.
 * @param {Selected | undefined} selected
 */
function moveSelection(selected) {
  if (!selected) return;
  const view = viewed();
  const isInView = overlapOf(selected, view) > 0 || (selected.begin >= view.begin && endOf(selected) <= endOf(view));
  const begin = isInView ? view.begin : selected.begin + Math.min(selected.length, view.length) / 2 - view.length / 2;
  state.adjust({ ...selectionKeys(selected.lane, selected), ...(isInView ? { from: state.get("from"), to: state.get("to") } : viewKeys(begin, view.length)) });
}
