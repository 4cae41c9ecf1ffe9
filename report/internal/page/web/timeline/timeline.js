// The timeline: it puts its pieces together, and draws them whenever the state changes.

class Timeline {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.parent = parent;
    this.tracks = readTracks();
    this.messages = readMessages(this.tracks);
    this.hasPath = this.tracks.some(({ path }) => path.length > 0);
    this.layout = new Layout(this.tracks);
    this.selected = readSelection(this.tracks);
    /** @type {Scale} */
    this.scale = { ...viewed(), left: 0, width: 1 };

    this.axis = element("canvas", "axis");
    this.canvas = element("canvas", "lanes");
    this.marker = element("div", "selected");
    this.content = element("div", "content", this.canvas, this.marker);
    this.scroller = element("div", "tracks", this.content);
    this.scroller.tabIndex = 0;
    this.scroller.setAttribute("role", "application");
    this.scroller.setAttribute("aria-label", this.help());
    this.heat = data.timeline.tracks.filter(({ activity, outline }) => activity ?? outline).length >= leastHeatTracks ? new HeatMap(this) : undefined;
    this.panel = element("div", "panel");
    this.panel.setAttribute("aria-live", "polite");
    this.arrowNote = element("p", "faint arrows");
    parent.append(timelineTools(this), this.axis, this.heat?.holder ?? "", this.scroller, this.panel,
      element("p", "faint help", this.help()), this.arrowNote, ...data.timeline.notes.map((note) => element("p", "faint limit", note)));

    this.refreshTip = explain(this.canvas, (x, y) => {
      const under = this.at(x, y);
      return under ? tipOfSelected(under) : [];
    });
    this.listen();
  }

  /** @private */
  help() {
    const switches = [...(this.hasPath ? ["C shows the critical path."] : []), ...(this.messages.length > 0 ? ["M hides the messages."] : [])];
    const ofHeat = this.heat ? ["The map above has all tracks: the stronger its blue, the more of the time was work. A click there goes to a track."] : [];
    return [timelineHelp, ...switches, ...ofHeat].join(" ");
  }

  /** @private */
  listen() {
    listenToPointer(this);
    listenToKeys(this);
    searchable(this.parent, () => {
      const count = this.layout.search();
      this.showSelection();
      return count;
    });
    state.watch(["span", "why"], () => this.showSelection());
    state.watch(["from", "to"], () => {
      this.arrange();
      this.draw();
    });
    state.watch([pathSwitch.key, messageSwitch.key], () => this.drawTracks());
    state.watchTheme(() => this.draw());
    addEventListener("resize", () => this.draw());
    this.scroller.addEventListener("scroll", () => this.drawTracks());
  }

  /** Scrolls the page to the lanes and the panel, and gives them the keyboard. */
  bringIntoSight() {
    this.parent.scrollIntoView();
    this.panel.scrollIntoView({ block: "nearest" });
    this.scroller.scrollIntoView({ block: "nearest" });
    this.scrollToSelection();
    this.scroller.focus({ preventScroll: true });
  }

  /** @private */
  showSelection() {
    const hadFocus = this.panel.contains(document.activeElement);
    this.selected = readSelection(this.tracks);
    fillPanel(this.panel, this.selected, this.tracks, this.messages);
    if (hadFocus) this.scroller.focus({ preventScroll: true });
    this.arrange();
    this.scrollToSelection();
    this.draw();
  }

  /**
   * Lays the lanes out again, and keeps the first track that is scrolled to in its place.
   * @private
   */
  arrange() {
    const { layout, scroller } = this, scrolled = scroller.scrollTop;
    const anchor = layout.lanes.find(({ top }) => top + barHeight > scrolled)?.track.lanes[0], before = anchor?.top ?? 0;
    layout.arrange(this.selected?.lane);
    this.content.style.height = layout.height + "px";
    if (scrolled > 0 && anchor && anchor.top >= 0) scroller.scrollTop = scrolled + anchor.top - before;
  }

  /** @private */
  scrollToSelection() {
    if (!this.selected?.lane) return;
    const { top, height } = this.rowsOf(this.selected), { scroller } = this;
    const isInView = top >= scroller.scrollTop && top + height <= scroller.scrollTop + scroller.clientHeight;
    if (!isInView) scroller.scrollTop = top - Math.max(0, scroller.clientHeight - height) / 2;
  }

  /** @private @param {Selected} selected */
  rowsOf({ lane, block }) {
    if (!lane) return { top: 0, height: this.layout.height };
    return { top: lane.top, height: (block ? barHeight : heightOf(lane.track)) - 1 };
  }

  draw() {
    const whole = this.scroller.clientWidth, left = Math.min(190, Math.round(whole / 5));
    this.scale = { ...viewed(), left, width: Math.max(50, whole - left) };
    drawAxis(this.axis, this.scale);
    this.heat?.draw();
    this.placeMarker();
    this.drawTracks();
  }

  /** @private */
  placeMarker() {
    const { selected, scale, marker } = this, leastWidth = 3;
    marker.hidden = !selected || overlapOf(selected, scale) < 0;
    if (!selected) return;
    const right = Math.min(scale.left + scale.width, xOf(scale, endOf(selected)));
    const left = Math.min(Math.max(scale.left, xOf(scale, selected.begin)), right - leastWidth);
    const { top, height } = this.rowsOf(selected);
    Object.assign(marker.style, { left: left + "px", width: right - left + "px", top: top + "px", height: height + "px" });
  }

  /** @private */
  drawTracks() {
    const { scale, layout, scroller, selected } = this;
    const height = Math.min(layout.height, scroller.clientHeight), top = scroller.scrollTop, bottom = top + height;
    const pen = surface(this.canvas, scale.left + scale.width, height);
    pen.translate(0, -top);
    pen.save();
    drawLanes(pen, layout, scale, top, bottom);
    pen.restore();

    pen.beginPath();
    pen.rect(scale.left, top, scale.width, height);
    pen.clip();
    if (this.hasPath && pathSwitch.isOn) drawPath(pen, layout.shown, scale, top, bottom);
    if (selected?.lane && selected.block) {
      const { lane, block } = selected;
      eachInView([block], scale, (_, left, right) => bar(pen, block.construct, scale.left + left, lane.top, Math.max(1, right - left)));
    }
    const inView = messageSwitch.isOn ? drawMessages(pen, this.messages, scale, selected, top, bottom) : 0;
    this.arrowNote.textContent = inView > mostArrows ? `Of ${inView} messages in view, the ${mostArrows} longest have arrows.` : "";
    this.heat?.mark(top, bottom);
    this.refreshTip();
  }

  /**
   * Returns what is at a point of the canvas. A track's name stands for all of it that is in view.
   * @param {number} x @param {number} y @returns {Selected | undefined}
   */
  at(x, y) {
    const { scale } = this, lane = this.layout.laneAt(y + this.scroller.scrollTop);
    if (!lane) return undefined;
    const { track } = lane;
    if (x < scale.left) return { lane: track.lanes[0], begin: scale.begin, length: scale.length };
    const time = timeAt(scale, x), reach = (2 * scale.length) / scale.width;
    if (lane.id === activityLane) {
      const stretch = nearest(track.queued, time, 0) ?? nearest(track.activity, time, reach);
      return stretch && { lane, begin: stretch.begin, length: stretch.length };
    }
    const block = nearest(lane.blocks, time, reach);
    return block && { lane, block, begin: block.begin, length: block.length };
  }
}

/** @type {Timeline | undefined} */
let timeline;

addPart(40, () => {
  if (data.timeline.tracks.length > 0 && data.window > 0) timeline = new Timeline(section("Timeline"));
});
