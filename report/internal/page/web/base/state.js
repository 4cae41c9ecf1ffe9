// The view, which the address holds: #from=0.100000s&to=0.250000s&q=MPI_*&span=...
// A part never keeps its own copy. It changes the state, and draws when it is told of a change,
// so that a click, Back, a reload and a pasted link all take the same way.
//
//   state.get(key)            the value of a key, or ""
//   state.step({key: value})  changes keys, as one step that Back undoes; "" removes a key
//   state.adjust({...})       the same for typing and dragging: a run of changes to the same keys is one step
//   state.watch(keys, draw)   calls draw after any of these keys has changed
//   state.watchTheme(draw)    calls draw after the colours have changed
//
//   state.window              { from, to } in nanoseconds of the trace's time; keys "from" and "to"
//   windowKeys(from, to)      those keys, for step and adjust
//   state.search              the search text, trimmed; key "q"
//   state.matches(...texts)   whether the search is empty, or is found in one of the texts; it ignores case, and * is any text
//   state.get("span")         what is selected in the timeline
//   state.get("at")           the section that a link opens at
//
//   follow(lead)              goes to an instance in the timeline, and selects it (timeline/leads.js)
//
// A lead is a number from leads.go, which has one for a construct, a finding, a call path, a function, a rank
// and a thread. It is 0 if there is nowhere to go. Any other key belongs to the part that uses it.

// Browsers ignore a page that changes its address much more often than this.
const addressPause = 100;

class State {
  constructor() {
    this.values = new URLSearchParams(location.hash.slice(1));
    /** @type {{ keys: string[], draw: () => void }[]} */
    this.watchers = [];
    this.adjusting = ""; // the keys of the run of adjustments that is under way
    this.timer = 0; // not 0 while the address is behind the values
    this.sought = this.readSearch();
    addEventListener("hashchange", () => {
      clearTimeout(this.timer);
      this.timer = 0;
      this.adjusting = "";
      this.take(new URLSearchParams(location.hash.slice(1)));
    });
  }

  /** @param {string} key */
  get(key) {
    return this.values.get(key) ?? "";
  }

  /** @param {Record<string, string>} changes */
  step(changes) {
    this.adjusting = "";
    const values = this.changed(changes);
    if (String(values) === String(this.values)) return;
    this.catchUp();
    history.pushState(null, "", addressOf(values));
    this.take(values);
  }

  /** @param {Record<string, string>} changes */
  adjust(changes) {
    const keys = Object.keys(changes).join();
    const values = this.changed(changes);
    if (String(values) === String(this.values)) return;
    if (keys === this.adjusting) {
      this.timer ||= setTimeout(() => this.catchUp(), addressPause);
      this.take(values);
    } else {
      this.step(changes);
      this.adjusting = keys;
    }
  }

  /** Makes the next adjustment a step of its own, as after a drag. */
  finishAdjusting() {
    this.adjusting = "";
    this.catchUp();
  }

  /** @param {string[]} keys @param {() => void} draw */
  watch(keys, draw) {
    this.watchers.push({ keys, draw });
  }

  /** @param {() => void} draw */
  watchTheme(draw) {
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  }

  /** It is within the page's own window, whatever the address says. */
  get window() {
    const end = data.from + data.window;
    const from = Math.max(data.from, readMoment(this.get("from")) || 0);
    const to = Math.min(end, readMoment(this.get("to")) || end);
    return from < to ? { from, to } : { from: data.from, to: end };
  }

  get search() {
    return this.get("q").trim();
  }

  /** @param {string[]} texts */
  matches(...texts) {
    return this.sought.length === 0 || texts.some((text) => hasInOrder(text.toLowerCase(), this.sought));
  }

  /** @private */
  readSearch() {
    return this.search.toLowerCase().split("*").filter((piece) => piece !== "");
  }

  /** @private @param {Record<string, string>} changes */
  changed(changes) {
    const values = new URLSearchParams(this.values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === "") values.delete(key);
      else values.set(key, value);
    }
    return values;
  }

  /** @private */
  catchUp() {
    if (this.timer === 0) return;
    clearTimeout(this.timer);
    this.timer = 0;
    history.replaceState(null, "", addressOf(this.values));
  }

  /** @private @param {URLSearchParams} values */
  take(values) {
    const old = this.values;
    this.values = values;
    this.sought = this.readSearch();
    for (const { keys, draw } of this.watchers) {
      if (keys.some((key) => old.get(key) !== values.get(key))) draw();
    }
  }
}

/** @param {URLSearchParams} values */
function addressOf(values) {
  return "#" + values;
}

/** @param {string} text @param {string[]} pieces */
function hasInOrder(text, pieces) {
  let from = 0;
  for (const piece of pieces) {
    const found = text.indexOf(piece, from);
    if (found < 0) return false;
    from = found + piece.length;
  }
  return true;
}

/** @param {number} from @param {number} to */
function windowKeys(from, to) {
  const isWhole = from <= data.from && to >= data.from + data.window;
  return isWhole ? { from: "", to: "" } : { from: exactMoment(from), to: exactMoment(to) };
}

const state = new State();
