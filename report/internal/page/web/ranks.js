// Each rank's time, as a bar. The address holds the number of the selected "bar".

const rankTimes = [
  { title: "outside MPI", shade: "#5bb98c" }, { title: "waiting", shade: "#e8763a" }, { title: "transfer", shade: "#4f93d6" },
  { title: "unsplit", shade: "#e3b23c" }, { title: "files", shade: "#9d6bd1" }, { title: "set-up", shade: "#8d93a1" },
];

/** @param {RankBar} bar */
const lengthOfBar = ({ times }) => times.reduce((sum, time) => sum + time, 0);

/** @param {RankBar} bar */
function rankOn({ rank, host }) {
  const [hostName] = wholeNames(host);
  return hostName === "" ? `rank ${rank}` : `rank ${rank} on ${hostName}`;
}

/** @implements {Picture} */
class RankBars {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    const grouped = data.ranksPerBar > 1 ? `Of every ${data.ranksPerBar} ranks, the one with the most time outside MPI is drawn. ` : "";
    this.help = grouped + "A click or the arrow keys select a rank, and a double click or Enter shows it in the timeline.";
    this.bars = data.rankBars;
    this.pitch = Math.max(2, Math.min(22, Math.floor(440 / this.bars.length)));
    this.margin = 76; // for the labels
    this.width = 0;
    this.found = this.bars.map(() => true);
    const shown = rankTimes.filter((_, i) => this.bars.some(({ times }) => times[i] > 0));
    parent.append(element("div", "tools", ...shown.map(({ title, shade }) => legendEntry(shade, title))));
    const picker = new Picker(parent, "bar", this);
    searchable(parent, () => {
      this.found = this.bars.map((bar) => state.matches(rankOn(bar)));
      picker.draw();
      return this.found.filter(Boolean).length;
    });
  }

  count() {
    return this.bars.length;
  }

  /** @param {HTMLCanvasElement} canvas @param {number} width */
  draw(canvas, width) {
    this.width = width;
    const bottom = this.pitch * this.bars.length, pen = surface(canvas, width, bottom + barHeight);
    const longest = Math.max(1, ...this.bars.map(lengthOfBar)), scale = (width - this.margin) / longest;
    const labelEvery = 2 ** Math.ceil(Math.log2(Math.max(1, 14 / this.pitch))), faint = colour("faint");
    this.bars.forEach(({ rank, times }, index) => {
      let { left, top, height } = this.boxOf(index);
      pen.globalAlpha = this.found[index] ? 1 : unmatchedAlpha;
      times.forEach((time, i) => {
        pen.fillStyle = rankTimes[i].shade;
        pen.fillRect(left, top, time * scale, height);
        left += time * scale;
      });
      pen.fillStyle = faint;
      if (index % labelEvery === 0) pen.fillText(`rank ${rank}`, 0, top + Math.max(6, height / 2), this.margin - 4);
    });
    pen.globalAlpha = 1;
    pen.fillText(formats.time(0), this.margin, bottom + barHeight / 2);
    pen.textAlign = "right";
    pen.fillText(formats.time(longest), width, bottom + barHeight / 2);
  }

  /** @param {number} index */
  boxOf(index) {
    const gap = this.pitch > 4 ? Math.ceil(this.pitch / 8) : 0;
    return { left: this.margin, top: index * this.pitch, width: this.width - this.margin, height: this.pitch - gap };
  }

  /** @param {number} _x @param {number} y */
  at(_x, y) {
    const index = Math.floor(y / this.pitch);
    return index in this.bars ? index : -1;
  }

  /** @param {number} index @param {string} key */
  beside(index, key) {
    const other = key === "ArrowUp" || key === "ArrowLeft" ? index - 1 : index + 1;
    return other in this.bars ? other : -1;
  }

  /** @param {number} index */
  describe(index) {
    const bar = this.bars[index];
    const shares = bar.times.flatMap((time, i) => (time > 0 ? [`${rankTimes[i].title} ${formats.time(time)} (${formats.share(time / lengthOfBar(bar))})`] : []));
    const caused = bar.caused > 0 ? [`It made others wait ${formats.time(bar.caused)}.`] : [];
    return { title: { whole: rankOn(bar) }, lines: [shares.join(", "), ...caused], lead: bar.lead };
  }
}

addPart(55, () => {
  if (data.rankBars.length > 0) new RankBars(section("Time by rank"));
});
