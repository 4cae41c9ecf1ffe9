// The buttons above the timeline, and the boxes in which the window is typed.

/** A key of the address that turns something on or off. */
class Switch {
  /** @param {string} key @param {boolean} byDefault */
  constructor(key, byDefault) {
    this.key = key;
    this.byDefault = byDefault;
  }

  get isOn() {
    return state.get(this.key) === "" ? this.byDefault : state.get(this.key) === "on";
  }

  flip() {
    const other = this.isOn ? "off" : "on";
    state.step({ [this.key]: this.isOn === this.byDefault ? other : "" });
  }

  /** @param {string} title */
  button(title) {
    const made = button(title, () => this.flip());
    made.name = this.key;
    const show = () => made.setAttribute("aria-pressed", String(this.isOn));
    state.watch([this.key], show);
    show();
    return made;
  }
}

const pathSwitch = new Switch("path", false), messageSwitch = new Switch("arrows", true);

function showAllTime() {
  state.step(viewKeys(0, data.window));
}

/** @param {Timeline} timeline */
function timelineTools({ tracks, messages, hasPath }) {
  const hasQueued = tracks.some(({ queued }) => queued.length > 0);
  const keys = [...activities, ...(hasQueued ? [queuedKey] : []), ...(hasPath ? [pathKey] : [])].map(({ name, shade }) => {
    const swatch = element("span", "swatch");
    swatch.style.background = shade;
    return element("span", "key", swatch, name);
  });
  const nameOf = (/** @type {string} */ name, /** @type {HTMLButtonElement} */ made) => Object.assign(made, { name });
  return element("div", "tools",
    nameOf("in", button("Zoom in", () => zoomView(0.5, 0.5))), nameOf("out", button("Zoom out", () => zoomView(2, 0.5))), nameOf("all", button("All", showAllTime)),
    ...windowBoxes(),
    ...(hasPath ? [pathSwitch.button("Critical path")] : []),
    ...(messages.length > 0 ? [messageSwitch.button("Messages")] : []),
    ...keys);
}

function windowBoxes() {
  const [from, to] = ["from", "to"].map((name) => Object.assign(element("input", "moment"), { name, spellcheck: false }));
  const complaint = element("output", "note");
  const show = () => {
    from.value = exactMoment(state.window.from);
    to.value = exactMoment(state.window.to);
    complaint.textContent = "";
  };
  const take = () => {
    const first = data.from, last = data.from + data.window;
    const begin = from.value.trim() === "" ? first : readMoment(from.value), end = to.value.trim() === "" ? last : readMoment(to.value);
    if (Number.isNaN(begin + end)) {
      complaint.textContent = "Give a time such as 1.5s or 200ms.";
    } else if (begin >= last || end <= first) {
      complaint.textContent = `The page has ${formats.moment(first)} to ${formats.moment(last)}.`;
    } else if (end <= begin) {
      complaint.textContent = "--to must be later than --from.";
    } else {
      state.step(windowKeys(Math.max(first, begin), Math.min(last, end)));
      show();
    }
  };
  for (const box of [from, to]) {
    box.addEventListener("change", take);
    box.addEventListener("focus", () => box.select());
    box.addEventListener("keydown", ({ key }) => key === "Escape" && show());
  }
  state.watch(["from", "to"], show);
  show();
  return [element("label", "", element("code", "", "--from "), from), element("label", "", element("code", "", "--to "), to), complaint];
}
