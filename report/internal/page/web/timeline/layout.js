// Which tracks the search leaves, and where each lane lies.

const trackGap = 6, processHeight = 22;

/** Lanes from this depth on take room only while they have something in view. Folding the others would make a drag jump. */
const firstFoldedLane = 6;

class Layout {
  /** @param {Track[]} tracks */
  constructor(tracks) {
    const rankOf = (/** @type {Track} */ track) => track.process.rank ?? Number.MAX_SAFE_INTEGER;
    const processOf = (/** @type {Track} */ track) => data.timeline.tracks[track.index].process;
    this.all = [...tracks].sort((a, b) => rankOf(a) - rankOf(b) || processOf(a) - processOf(b));
    /** @type {boolean[]} by construct */
    this.isFound = [];
    /** @type {Set<Track>} those whose names match, and so all that is on them */
    this.named = new Set();
    /** @type {Set<Track>} */
    this.found = new Set();
    /** @type {Track[]} */
    this.shown = [];
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {{ title: string, top: number }[]} */
    this.headings = [];
    this.height = 0;
  }

  /** Returns how many tracks and blocks match. */
  search() {
    this.isFound = data.constructs.map(({ label, sort }) => state.matches(label, sort));
    this.named = new Set(this.all.filter(({ name, process }) => state.matches(name, process.title)));
    this.found = new Set(this.named);
    let count = this.named.size;
    if (state.sought.length === 0) return count;
    for (const { lanes } of this.all) {
      for (const { track, blocks } of lanes) {
        const matches = blocks.reduce((sum, { construct }) => sum + Number(this.isFound[construct]), 0);
        if (matches > 0) this.found.add(track);
        count += matches;
      }
    }
    return count;
  }

  /** @param {Lane} lane @param {Block} block */
  matches(lane, block) {
    return this.isFound[block.construct] || this.named.has(lane.track);
  }

  /** @param {Lane | undefined} needed is shown whatever the search and the window */
  arrange(needed) {
    const view = viewed();
    const isFolded = (/** @type {Lane} */ lane) => lane.id >= firstFoldedLane && lane !== needed && !lane.blocks.some((block) => overlapOf(block, view) >= 0);
    // A track that has nothing but what the report points to is left out until it is asked for.
    const isWanted = (/** @type {Track} */ track) => !track.isPartial || track.activity.length > 0 || state.sought.length > 0;
    this.shown = this.all.filter((track) => (this.found.has(track) && isWanted(track)) || track === needed?.track);
    this.lanes = [];
    this.headings = [];
    this.height = 0;
    for (const track of this.all) track.lanes.forEach((lane) => (lane.top = -1));
    this.shown.forEach((track, i) => {
      if (hasProcessTitles() && track.process !== this.shown[i - 1]?.process) {
        this.headings.push({ title: track.process.title, top: this.height });
        this.height += processHeight;
      }
      for (const lane of track.lanes.filter((other) => !isFolded(other))) {
        lane.top = this.height;
        this.lanes.push(lane);
        this.height += barHeight;
      }
      this.height += trackGap;
    });
  }

  /** @param {number} y */
  laneAt(y) {
    return this.lanes.find(({ top }) => y >= top && y < top + barHeight);
  }
}
