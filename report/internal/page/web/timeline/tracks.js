// The timeline's tracks, lanes and messages, as read from the page's data.

/** The IDs of the lanes that have no spans. Those of the others are their depths, from 0 for the background. */
const activityLane = -1, sampleLane = -2;

/**
 * Reads a list of blocks, each of so many numbers.
 * @template T
 * @param {number[] | undefined} numbers @param {number} size
 * @param {(begin: number, length: number, rest: number[]) => T} make
 */
function readBlocks(numbers = [], size, make) {
  const blocks = [];
  for (let i = 0, begin = 0; i < numbers.length; i += size) {
    begin += numbers[i];
    blocks.push(make(begin, numbers[i + 1], numbers.slice(i + 2, i + size)));
  }
  return blocks;
}

/** @param {number[] | undefined} numbers @param {number} times @returns {Stretch[]} */
function readStretches(numbers, times) {
  return readBlocks(numbers, 2 + times, (begin, length, spent) => ({ begin, length, spent }));
}

/** @param {NonNullable<TrackData["outline"]>} outline @returns {Stretch[]} */
function readOutline({ begin, step, digits }) {
  return Array.from({ length: digits.length / 3 }, (_, i) => (
    { begin: begin + i * step, length: step, spent: [0, 1, 2].map((use) => (Number(digits[3 * i + use]) / 9) * step) }));
}

/** @param {TrackData} written @param {number} index */
function readTrack(written, index) {
  /** @type {Track} */
  const track = {
    index, name: written.name, process: data.timeline.processes[written.process], isPartial: written.partial ?? false,
    activity: written.outline ? readOutline(written.outline) : readStretches(written.activity, 3),
    queued: readStretches(written.queued, 1), path: readStretches(written.path, 1), lanes: [],
  };
  laneOf(track, activityLane);
  written.lanes?.forEach((numbers, depth) => {
    if (numbers.length === 0) return;
    laneOf(track, depth).blocks = readBlocks(numbers, 6, (begin, length, [construct, count, empty, detail]) => (
      { begin, length, construct, count, time: length - empty, detail }));
  });
  if (written.samples) {
    laneOf(track, sampleLane).blocks = readBlocks(written.samples, 3, (begin, length, [construct]) => (
      { begin, length, construct, count: 1, time: length, detail: 0 }));
  }
  return track;
}

/**
 * Adds the lane if the track lacks it.
 * @param {Track} track @param {number} id
 */
function laneOf(track, id) {
  let lane = track.lanes.find((known) => known.id === id);
  if (!lane) {
    lane = { track, id, blocks: [], top: -1 };
    track.lanes.push(lane);
  }
  return lane;
}

/**
 * Puts the spans that the report points to into their lanes, over any block that they were joined into.
 * @param {Track[]} tracks
 */
function addKeptSpans(tracks) {
  /** @type {Map<Lane, Map<string, Block>>} */
  const byLane = new Map();
  for (const [track, depth, begin, length, construct, detail] of data.timeline.leads.slice(1)) {
    if (depth < 0) continue;
    const lane = laneOf(tracks[track], depth);
    const kept = byLane.get(lane) ?? new Map();
    byLane.set(lane, kept.set(`${begin} ${length}`, { begin, length, construct, count: 1, time: length, detail }));
  }
  for (const [lane, kept] of byLane) {
    const begins = new Set(Array.from(kept.values(), ({ begin }) => begin));
    const others = lane.blocks.filter(({ begin, length, count }) => count > 1 || !begins.has(begin) || !kept.has(`${begin} ${length}`));
    lane.blocks = [...others, ...kept.values()];
  }
}

/** Returns them by their indexes. */
function readTracks() {
  const tracks = data.timeline.tracks.map(readTrack);
  addKeptSpans(tracks);
  const place = (/** @type {Lane} */ { id }) => (id === sampleLane ? Infinity : id);
  for (const track of tracks) {
    track.lanes.sort((a, b) => place(a) - place(b));
    for (const lane of track.lanes) lane.blocks.sort((a, b) => a.begin - b.begin);
  }
  return tracks;
}

/** @param {Track[]} tracks @returns {Message[]} */
function readMessages(tracks) {
  return data.timeline.messages.map(([from, to, begin, length, awaited, bytes]) => (
    { from: tracks[from], to: tracks[to], begin, length, awaited, bytes }));
}

/** @param {Interval} interval */
function endOf({ begin, length }) {
  return begin + length;
}

/**
 * Returns the time that two have in common, which is negative if they are apart.
 * @param {Interval} a @param {Interval} b
 */
function overlapOf(a, b) {
  return Math.min(endOf(a), endOf(b)) - Math.max(a.begin, b.begin);
}

/**
 * Adds up one of the times of some stretches within an interval. Each is taken to be spread evenly.
 * @param {Stretch[]} stretches @param {Interval} within
 */
function spentWithin(stretches, within, use = 0) {
  let sum = 0;
  for (const stretch of stretches) {
    const shared = overlapOf(stretch, within);
    if (shared > 0) sum += (stretch.spent[use] * shared) / stretch.length;
  }
  return sum;
}

/**
 * Says which process it is of, unless that goes without saying.
 * @param {Track} track
 */
function titleOfTrack({ name, process }) {
  return hasProcessTitles() ? `${name} of ${process.title}` : name;
}

function hasProcessTitles() {
  const { processes } = data.timeline;
  return processes.length > 1 || processes[0].rank !== undefined;
}
