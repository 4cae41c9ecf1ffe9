// What timeline.go and details.go write. Its times count from the start of the page's window.

interface Data {
  timeline: TimelineData;
}

interface TimelineData {
  processes: { title: string; rank?: number }[];
  tracks: TrackData[];
  /** The track is -1 for a moment of the whole run, and the lane -1 for a stretch. */
  leads: [track: number, lane: number, begin: number, length: number, construct: number, detail: number, why: TextIndex][];
  /** The longest come first. The call that received one lasted for the last part of its length, or longer. */
  messages: [from: number, to: number, sent: number, length: number, awaited: number, bytes: number][];
  /** The first is for a span that has none. A span's index is -1 if its own did not fit. */
  details: Detail[];
  texts: string[];
  thinned: number;
  notes: string[];
}

type TextIndex = number;

/** Each block of a list begins with its distance from the begin of the one before, and its length. */
interface TrackData {
  process: number;
  name: string;
  /** These go on with the time of work, waiting and overhead. */
  activity?: number[];
  /** It stands in for activity, with a digit for each of those in each step. */
  outline?: { begin: number; step: number; digits: string };
  /** These two go on with the time that is filled. */
  queued?: number[];
  path?: number[];
  /** These go on with a construct, a count, the time that is not filled, and a detail. */
  lanes?: number[][];
  /** These go on with a construct. */
  samples?: number[];
  partial?: boolean;
}

interface Detail {
  /** It has a line for each, with a tab between key and value. */
  attrs?: TextIndex;
  truncated?: boolean;
  sampled?: number;
  functions?: [construct: number, time: number][];
  /** The root rank is -1 unless the track only passed on a delay. */
  cause?: [kind: TextIndex, track: number, begin: number, length: number, code: TextIndex, rootRank: number];
}

// What the scripts make of that.

interface Interval { begin: number; length: number }

/** It has the time of work, waiting and overhead, or just one time. */
interface Stretch extends Interval { spent: number[] }

/** One span, several that are drawn as one, or a sample. */
interface Block extends Interval { construct: number; count: number; time: number; detail: number }

/** Its blocks are in order of their begins. top is -1 while it is filtered out. */
interface Lane { track: Track; id: number; blocks: Block[]; top: number }

interface Track {
  index: number;
  name: string;
  process: { title: string; rank?: number };
  isPartial: boolean;
  activity: Stretch[];
  queued: Stretch[];
  path: Stretch[];
  /** The first is that of its activity, and has no blocks. */
  lanes: Lane[];
}

interface Message extends Interval { from: Track; to: Track; awaited: number; bytes: number; lanes?: [Lane, Lane] }

/** A block, a stretch of a track, or with no lane a moment of the whole run. */
interface Selected extends Interval { lane?: Lane; block?: Block }

/** The part of the time that is drawn, and where. */
interface Scale extends Interval { left: number; width: number }
