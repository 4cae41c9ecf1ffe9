// Drawing the lanes. Only those that are scrolled into view are.

const activities = [
  { name: "work", shade: "#3d8bd4" },
  { name: "wait", shade: "#f0803c" },
  { name: "overhead", shade: "#8f86a3" },
];
const queuedKey = { name: "waiting for a CPU", shade: "#e11d48" };

/**
 * @param {CanvasRenderingContext2D} pen is moved so that it draws at the tops of the lanes
 * @param {Layout} layout @param {Scale} scale @param {number} top @param {number} bottom
 */
function drawLanes(pen, layout, scale, top, bottom) {
  const ink = colour("ink"), faint = colour("faint"), rule = colour("rule");
  const indent = hasProcessTitles() ? 10 : 0, room = scale.left - indent - 8;
  for (const lane of layout.lanes) {
    if (lane.top < top - barHeight || lane.top > bottom) continue;
    const middle = lane.top + barHeight / 2;
    if (lane.id === activityLane) {
      pen.fillStyle = ink;
      pen.fillText(fitted(pen, lane.track.name, room), indent, middle);
      drawActivity(pen, lane, scale);
      continue;
    }
    pen.fillStyle = faint;
    if (lane.id === sampleLane) pen.fillText("samples", indent + 10, middle);
    else if (lane.track.isPartial && lane === lane.track.lanes[1]) pen.fillText("only some spans", indent + 10, middle);
    drawBlocks(pen, lane, scale, layout);
  }
  pen.font = "600 " + pen.font;
  for (const heading of layout.headings) {
    if (heading.top < top - processHeight || heading.top > bottom) continue;
    pen.fillStyle = rule;
    pen.fillRect(0, heading.top + 1, scale.left + scale.width, 1);
    pen.fillStyle = ink;
    pen.fillText(heading.title, 0, heading.top + processHeight / 2 + 1);
  }
}

/**
 * Keeps both ends of a text that is too wide.
 * @param {CanvasRenderingContext2D} pen @param {string} text @param {number} room
 */
function fitted(pen, text, room) {
  let shown = text;
  for (let kept = Math.min(text.length, 60); kept > 2 && pen.measureText(shown).width > room; kept--) {
    const tail = Math.ceil(kept / 3);
    shown = text.slice(0, kept - tail) + "…" + text.slice(-tail);
  }
  return shown;
}

/**
 * Each column of pixels is filled in proportion to how its time counted. Waits for a CPU hang from the top.
 * @param {CanvasRenderingContext2D} pen @param {Lane} lane @param {Scale} scale
 */
function drawActivity(pen, { track, top }, scale) {
  const height = barHeight - 1, leastShare = 0.01;
  const floors = new Float32Array(Math.ceil(scale.width)).fill(top + height);
  activities.forEach(({ shade }, use) => {
    pen.fillStyle = shade;
    eachRun(sharesByColumn(track.activity, scale, use), floors, (x, width, share) => {
      if (share > leastShare) pen.fillRect(scale.left + x, floors[x] - share * height, width, share * height);
      floors.fill(floors[x] - share * height, x, x + width);
    });
  });
  if (track.queued.length === 0) return;
  pen.fillStyle = queuedKey.shade;
  eachRun(sharesByColumn(track.queued, scale, 0), floors, (x, width, share) => {
    if (share > leastShare) pen.fillRect(scale.left + x, top, width, Math.min(1, share) * height * 0.6);
  });
}

/**
 * Visits each run of columns that would be drawn alike.
 * @param {Float32Array} shares @param {Float32Array} floors @param {(x: number, width: number, share: number) => void} visit
 */
function eachRun(shares, floors, visit) {
  for (let x = 0, end = 0; x < shares.length; x = end) {
    do end++;
    while (shares[end] === shares[x] && floors[end] === floors[x]);
    visit(x, end - x, shares[x]);
  }
}

/**
 * Blocks narrower than a pixel share one, which is as pale as they leave it empty. What the search found takes it whole.
 * @param {CanvasRenderingContext2D} pen @param {Lane} lane @param {Scale} scale @param {Layout} layout
 */
function drawBlocks(pen, lane, scale, layout) {
  const columns = Math.ceil(scale.width), isSearching = state.sought.length > 0;
  const filled = new Float32Array(columns), most = new Float32Array(columns), constructs = new Int32Array(columns);
  const opacity = (/** @type {number} */ share, /** @type {boolean} */ isFound) => {
    if (isSearching) return isFound ? 1 : unmatchedAlpha;
    return 0.3 + 0.7 * Math.min(1, share);
  };
  eachInView(lane.blocks, scale, (block, left, right) => {
    const density = block.length > 0 ? Math.min(1, block.time / block.length) : 1;
    const isFound = layout.matches(lane, block);
    if (right - left >= 1) {
      pen.globalAlpha = opacity(density, isFound);
      bar(pen, block.construct, scale.left + left, lane.top, right - left);
      return;
    }
    const x = Math.floor(left), share = Math.max(1e-6, (right - left) * density), weight = share + Number(isFound);
    filled[x] += share;
    if (weight > most[x]) [most[x], constructs[x]] = [weight, block.construct];
  });
  filled.forEach((share, x) => {
    if (share === 0) return;
    pen.globalAlpha = opacity(share, most[x] >= 1);
    bar(pen, constructs[x], scale.left + x, lane.top, 1);
  });
  pen.globalAlpha = 1;
}
