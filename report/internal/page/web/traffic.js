// The traffic matrix: a row for each sender, and a column for each receiver. The address holds the number of the selected "cell".

/** @param {number} level from 0 to 1 */
function trafficShade(level) {
  return `color-mix(in oklab, ${colour("heavy")} ${Math.round(100 * level)}%, ${colour("light")})`;
}

/** @implements {Picture} */
class TrafficMatrix {
  /** @param {HTMLElement} parent @param {Matrix} matrix */
  constructor(parent, matrix) {
    const grouped = matrix.group > 1 ? `A row or a column adds up ${matrix.group} ranks. ` : "";
    this.help = `Point-to-point bytes, from the rank at the left to the one at the top. ${grouped}` +
      "A click or the arrow keys select a cell, and a double click or Enter shows it in the timeline.";
    this.matrix = matrix;
    this.side = Math.ceil(matrix.ranks / matrix.group);
    this.pitch = Math.max(4, Math.min(64, Math.floor(400 / this.side)));
    this.margin = { left: 48, top: barHeight };
    this.places = matrix.cells.map(({ from, to }) => ({ row: this.groupOf(from), column: this.groupOf(to) }));
    this.found = matrix.cells.map(() => true);
    this.most = matrix.cells[0].bytes;
    // A narrower scale would make nearly even traffic look uneven.
    const leastRatio = 16;
    this.least = Math.min(matrix.cells[matrix.cells.length - 1].bytes, Math.floor(this.most / leastRatio));
    const range = [formats.bytes(this.least), element("span", "ramp"), formats.bytes(this.most), element("span", "faint", "on a logarithmic scale")];
    if (this.least < this.most) parent.append(element("div", "tools", ...range));
    const picker = new Picker(parent, "cell", this);
    searchable(parent, () => {
      const groups = Array.from({ length: this.side }, (_, group) => this.hasMatch(group));
      this.found = this.places.map(({ row, column }, index) => groups[row] || groups[column] || state.matches(this.titleOf(index)));
      picker.draw();
      return this.found.filter(Boolean).length;
    });
  }

  /** @param {number} rank */
  groupOf(rank) {
    return Math.floor((rank - this.matrix.first) / this.matrix.group);
  }

  /**
   * Returns its first and last rank.
   * @param {number} group
   */
  ranksOf(group) {
    const { first, ranks, group: size } = this.matrix;
    return [first + group * size, first + Math.min(ranks, (group + 1) * size) - 1];
  }

  /** @param {number} group */
  hasMatch(group) {
    const [first, last] = this.ranksOf(group);
    for (let rank = first; rank <= last; rank++) {
      if (state.matches(`rank ${rank}`)) return true;
    }
    return false;
  }

  /** @param {number} index */
  titleOf(index) {
    const { row, column } = this.places[index];
    return [row, column].map((group) => this.ranksOf(group)).map(([first, last]) => (first === last ? `rank ${first}` : `ranks ${first}-${last}`)).join(" to ");
  }

  count() {
    return this.places.length;
  }

  /** @param {HTMLCanvasElement} canvas */
  draw(canvas) {
    const { left, top } = this.margin, length = this.side * this.pitch;
    const pen = surface(canvas, left + length + 24, top + length);
    pen.fillStyle = colour("paper");
    pen.fillRect(left, top, length, length);
    const steps = 32, shades = Array.from({ length: steps + 1 }, (_, step) => trafficShade(step / steps));
    const spread = Math.log1p(this.most) - Math.log1p(this.least);
    this.matrix.cells.forEach(({ bytes }, index) => {
      const box = this.boxOf(index), level = spread > 0 ? (Math.log1p(bytes) - Math.log1p(this.least)) / spread : 1;
      pen.globalAlpha = this.found[index] ? 1 : unmatchedAlpha;
      pen.fillStyle = shades[Math.round(level * steps)];
      pen.fillRect(box.left, box.top, box.width, box.height);
      if (this.pitch < 50) return;
      pen.fillStyle = colour(level > 0.5 ? "card" : "ink");
      pen.textAlign = "center";
      pen.fillText(formats.bytes(bytes), box.left + box.width / 2, box.top + box.height / 2);
    });
    pen.globalAlpha = 1;
    this.drawLabels(pen);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawLabels(pen) {
    const { left, top } = this.margin, every = 2 ** Math.ceil(Math.log2(Math.max(1, 44 / this.pitch)));
    pen.fillStyle = colour("faint");
    for (let group = 0; group < this.side; group += every) {
      const label = String(this.ranksOf(group)[0]), middle = (group + 0.5) * this.pitch;
      pen.textAlign = "center";
      pen.fillText(label, left + middle, top / 2);
      pen.textAlign = "right";
      pen.fillText(label, left - 6, top + middle);
    }
  }

  /** @param {number} index */
  boxOf(index) {
    const { row, column } = this.places[index], size = this.pitch > 6 ? this.pitch - 1 : this.pitch;
    return { left: this.margin.left + column * this.pitch, top: this.margin.top + row * this.pitch, width: size, height: size };
  }

  /** @param {number} x @param {number} y */
  at(x, y) {
    const row = Math.floor((y - this.margin.top) / this.pitch), column = Math.floor((x - this.margin.left) / this.pitch);
    return this.places.findIndex((place) => place.row === row && place.column === column);
  }

  /**
   * Left and right go through the cells that have traffic as through the words of a text. Up and down go to the nearest in the next row that has any.
   * @param {number} index @param {string} key
   */
  beside(index, key) {
    const from = this.places[index], sign = key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1;
    const isVertical = key === "ArrowUp" || key === "ArrowDown";
    let best = -1, nearest = Infinity;
    this.places.forEach(({ row, column }, other) => {
      const rows = sign * (row - from.row), columns = sign * (column - from.column);
      const distance = rows * this.side + (isVertical ? Math.abs(columns) : columns);
      const isAhead = isVertical ? rows > 0 : distance > 0;
      if (!isAhead || distance >= nearest) return;
      best = other;
      nearest = distance;
    });
    return best;
  }

  /** @param {number} index */
  describe(index) {
    const { from, to, bytes, count, lead } = this.matrix.cells[index];
    const lines = [`${formats.bytes(bytes)} in ${count} ${count === 1 ? "message" : "messages"}`];
    if (this.matrix.group > 1) lines.push(`The most went from rank ${from} to rank ${to}.`);
    return { title: { whole: this.titleOf(index) }, lines, lead };
  }
}

addPart(56, () => {
  if (data.matrix) new TrafficMatrix(section("Traffic"), data.matrix);
});
