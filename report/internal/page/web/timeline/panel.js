// What is said of a block or a stretch: briefly in the tooltip, and in full in the panel of the selection.

const mostListed = 6;

/** @param {Interval} interval */
function writeInterval({ begin, length }) {
  return `${formats.time(length)} from ${formats.moment(data.from + begin)}`;
}

/** @param {Block} block */
function writeTimes(block) {
  return block.count === 1 ? writeInterval(block) : `${formats.time(block.time)} of the ${writeInterval(block)}`;
}

/** @param {Block} block */
function prefixOf({ count }) {
  return count === 1 ? "" : `${formats.count(count)} spans, such as `;
}

/** @param {Track} track @param {Interval} within */
function writeActivity(track, within) {
  const share = (/** @type {number} */ use) => formats.share(spentWithin(track.activity, within, use) / Math.max(1, within.length));
  return activities.map(({ name }, use) => `${name} ${share(use)}`).join(", ");
}

/**
 * Returns a line for each of the things that may lie over an interval.
 * @param {Track} track @param {Interval} within
 */
function writeOverlays(track, within) {
  // Only the total is known of a stretch that is not full, so a part of that is an estimate.
  const isEstimate = (/** @type {Stretch} */ stretch) => {
    const shared = overlapOf(stretch, within);
    return stretch.spent[0] < stretch.length && 0 < shared && shared < stretch.length;
  };
  const line = (/** @type {string} */ what, /** @type {Stretch[]} */ stretches) => {
    const time = spentWithin(stretches, within);
    return time > 0 ? [`${what} for ${stretches.some(isEstimate) ? "about " : ""}${formats.time(time)}`] : [];
  };
  return [...line("waiting for a CPU", track.queued), ...line("on the critical path", track.path)];
}

/** @param {Selected} under */
function tipOfSelected({ lane, block, ...interval }) {
  if (!lane) return [];
  if (block) return [prefixOf(block) + briefLabel(block.construct), data.constructs[block.construct].sort, writeTimes(block)];
  return [titleOfTrack(lane.track), writeInterval(interval), writeActivity(lane.track, interval), ...writeOverlays(lane.track, interval)];
}

/** @param {string} title @param {string} className @param {(Node | string)[][]} lines */
function panelPart(title, className, lines) {
  return lines.length === 0 ? [] : [element("div", className, element("h3", "", title), ...lines.map((line) => element("p", "", ...line)))];
}

/** @param {HTMLElement} panel @param {Selected | undefined} selected @param {Track[]} tracks @param {Message[]} messages */
function fillPanel(panel, selected, tracks, messages) {
  panel.hidden = !selected;
  if (!selected) return;
  const { lane, block } = selected;
  const detail = (block && data.timeline.details[block.detail]) ?? {};
  const title = block ? [prefixOf(block), named(nameOfConstruct(block.construct))] : [lane ? titleOfTrack(lane.track) : "A moment of the run"];
  const close = button("Close", () => state.step(selectionKeys()));
  const zoom = button("Zoom to it", () => state.step(keysAround(selected)));
  panel.replaceChildren(element("div", "title", element("b", "", ...title), zoom, close), element("p", "why", whySelected()));
  if (!lane) {
    panel.append(element("p", "when", formats.moment(data.from + selected.begin)));
    return;
  }
  panel.append(element("div", "facts",
    ...panelPart(block ? "Where and when" : "When", "when", factsOf(selected, lane.track, detail).map((line) => [line])),
    ...panelPart("Waited for", "waited", causeLines(block, detail, tracks)),
    ...panelPart("Attributes", "attributes", attributeLines(block, detail)),
    ...panelPart("Spans in it", "inside", block ? [] : spanLines(lane.track, selected)),
    ...panelPart("Sampled functions", "sampled", lane.id === sampleLane ? [] : functionLines(lane.track, selected, detail)),
    ...panelPart("Messages", "messages", messageLines(selected, messages))));
}

/** @param {Selected} selected @param {Track} track @param {Detail} detail */
function factsOf(selected, track, detail) {
  const { block } = selected;
  if (!block) return [writeInterval(selected), ...(track.activity.length > 0 ? [writeActivity(track, selected)] : []), ...writeOverlays(track, selected)];
  const { sort, where } = data.constructs[block.construct];
  return [
    `${sort} on ${titleOfTrack(track)}`, ...(where ? [where] : []), writeTimes(block), ...writeOverlays(track, selected),
    ...(detail.truncated ? ["The trace or the window lacks its begin or its end."] : []),
  ];
}

/** @type {Record<string, string>} */
const causePhrases = {
  lock: "held the lock", arrival: "was the last to arrive", task: "finished the last task", region: "began the next region",
  late_sender: "sent late", late_receiver: "came late to receive", collective_wait: "was the last to enter",
};

/** @param {Block | undefined} block @param {Detail} detail @param {Track[]} tracks */
function causeLines(block, { cause }, tracks) {
  const isOneWait = block?.count === 1 && data.constructs[block.construct].activity === "sleep";
  if (!cause) return isOneWait ? [[element("span", "faint", "No other thread or rank is known to have kept it.")]] : [];
  const [kindIndex, index, begin, length, codeIndex, rootRank] = cause;
  const { texts } = data.timeline, kind = texts[kindIndex], code = texts[codeIndex], track = tracks[index];
  const isOfRank = !["lock", "arrival", "task", "region"].includes(kind);
  const who = isOfRank ? track.process.title : track.name;
  const lines = [`${who} ${causePhrases[kind] ?? kind}: ${formats.time(length)} of the wait`];
  if (rootRank >= 0) lines.push(`It was itself kept by rank ${rootRank}, which was in ${code}`);
  else if (code) lines.push(`${isOfRank ? "It had been in" : "That was"} ${code}`);
  const go = button("Show what it did", () => state.step(selectionKeys(track.lanes[0], { begin, length })));
  return [...lines.map((line) => [line]), [go]];
}

/** @param {Block | undefined} block @param {Detail} detail */
function attributeLines(block, { attrs = 0 }) {
  if (block && block.detail < 0) return [["The page had no room for this span's details. One of a shorter window has them."]];
  return data.timeline.texts[attrs].split("\n").filter((line) => line !== "").map((line) => {
    const [key, value = ""] = line.split("\t");
    return [element("span", "faint", key), " ", value];
  });
}

/** @param {[construct: number, time: number][]} times @param {number} whole */
function shareLines(times, whole) {
  return times.sort((a, b) => b[1] - a[1]).slice(0, mostListed).map(([construct, time]) => {
    const { sort } = data.constructs[construct];
    const kind = sort.endsWith("/function") ? "" : element("span", "faint", " " + sort);
    return [element("span", "amount", formats.share(time / whole)), " ", named(nameOfConstruct(construct)), kind];
  });
}

/** @param {Block[]} blocks @param {(block: Block) => number} timeOf */
function timesByConstruct(blocks, timeOf) {
  /** @type {Map<number, number>} */
  const times = new Map();
  for (const block of blocks) {
    const time = timeOf(block);
    if (time > 0) times.set(block.construct, (times.get(block.construct) ?? 0) + time);
  }
  return [...times];
}

/**
 * Lists the spans that begin or end in a stretch, or else the innermost that covers it.
 * @param {Track} track @param {Interval} within
 */
function spanLines(track, within) {
  const blocks = track.lanes.flatMap(({ id, blocks }) => (id >= 0 ? blocks.filter((block) => overlapOf(block, within) > 0) : []));
  const covering = blocks.filter((block) => block.count === 1 && block.begin <= within.begin && endOf(block) >= endOf(within));
  const outer = covering.slice(0, -1);
  const listed = blocks.filter((block) => !outer.includes(block));
  const times = timesByConstruct(listed, (block) => (overlapOf(block, within) * block.time) / block.length);
  return shareLines(times.map(([construct, time]) => [construct, Math.min(time, within.length)]), within.length);
}

/**
 * A span has counted all its samples. Anything else has those that are drawn.
 * @param {Track} track @param {Interval} within @param {Detail} detail
 */
function functionLines(track, within, { sampled, functions }) {
  const drawn = track.lanes.find(({ id }) => id === sampleLane)?.blocks ?? [];
  const times = functions ? [...functions] : timesByConstruct(drawn, ({ begin, time }) => (begin >= within.begin && begin < endOf(within) ? time : 0));
  const whole = sampled ?? times.reduce((sum, [, time]) => sum + time, 0);
  if (whole === 0) return drawn.length > 0 ? [[data.timeline.thinned > 1 ? "None of the samples that are drawn fell in it." : "No sample fell in it."]] : [];
  const isThinned = !functions && data.timeline.thinned > 1;
  const basis = `of ${formats.time(whole)} of samples` + (isThinned ? `, judged by one in ${data.timeline.thinned}` : "");
  return [...shareLines(times, whole), [element("span", "faint", basis)]];
}

/** @param {Selected} selected @param {Message[]} messages */
function messageLines(selected, messages) {
  const own = messages.filter((message) => partIn(selected, message));
  const lines = own.slice(0, mostListed).map((message) => {
    const peer = partIn(selected, message) === "sent" ? `to rank ${message.to.process.rank ?? 0}` : `from rank ${message.from.process.rank ?? 0}`;
    return [`${formats.bytes(message.bytes)} ${peer}, ${formats.time(Math.max(0, message.length))} from send to receipt`];
  });
  return own.length > mostListed ? [...lines, [`and ${own.length - mostListed} more`]] : lines;
}
