// What is drawn over the lanes: the critical path, and messages.

const pathKey = { name: "critical path", shade: "#16a34a" };

/** More arrows than this would hide the spans. */
const mostArrows = 100;

/** @param {Track} track */
function heightOf(track) {
  return track.lanes.reduce((height, { top }) => (top < 0 ? height : height + barHeight), 0);
}

/** @param {CanvasRenderingContext2D} pen @param {Track[]} shown @param {Scale} scale @param {number} top @param {number} bottom */
function drawPath(pen, shown, scale, top, bottom) {
  const lineWidth = 4, veil = colour("card");
  /** @type {{ left: number, right: number, y: number }[]} */
  const steps = [];
  for (const track of shown) {
    const y = track.lanes[0].top;
    eachInView(track.path, scale, (_, left, right) => steps.push({ left, right, y }));
    if (y + heightOf(track) < top || y > bottom) continue;
    const shares = sharesByColumn(track.path, scale, 0).map((share) => Math.min(1, share));
    eachRun(shares, shares, (x, width, share) => {
      pen.fillStyle = veil;
      pen.globalAlpha = 0.7 * (1 - share);
      pen.fillRect(scale.left + x, y, width, heightOf(track));
      pen.fillStyle = pathKey.shade;
      pen.globalAlpha = share;
      pen.fillRect(scale.left + x, y - 1, width, lineWidth);
    });
  }
  pen.globalAlpha = 1;
  if (steps.length > mostArrows) return;
  steps.sort((a, b) => a.left - b.left);
  pen.strokeStyle = pathKey.shade;
  pen.lineWidth = 1.5;
  pen.beginPath();
  steps.slice(1).forEach((step, i) => {
    const before = steps[i], followsOn = before.right <= step.left + 1;
    if (!followsOn || before.y === step.y) return;
    pen.moveTo(scale.left + before.right, before.y + 1);
    pen.lineTo(scale.left + step.left, step.y + 1);
  });
  pen.stroke();
}

/**
 * Returns the deepest lane that has a span at a time, or else the first.
 * @param {Track} track @param {number} time
 */
function laneOfCall(track, time) {
  const has = (/** @type {Lane} */ { id, blocks }) => id >= 0 && blocks.some((block) => block.begin <= time && time < endOf(block));
  return [...track.lanes].reverse().find(has) ?? track.lanes[0];
}

/**
 * Says whether a selection sent or received a message.
 * @param {Selected} selected @param {Message} message
 */
function partIn({ lane, begin, length }, message) {
  const received = endOf(message);
  if (lane?.track === message.to && begin < received && received <= begin + length) return "received";
  if (lane?.track === message.from && begin <= message.begin && message.begin < begin + Math.max(1, length)) return "sent";
  return undefined;
}

/**
 * Draws the longest messages that have an end in view, and those of a selected span. It returns how many have.
 * @param {CanvasRenderingContext2D} pen @param {Message[]} messages @param {Scale} scale @param {Selected | undefined} selected
 * @param {number} top @param {number} bottom
 */
function drawMessages(pen, messages, scale, selected, top, bottom) {
  const isShown = (/** @type {Track} */ track) => track.lanes[0].top >= 0;
  const isScrolledTo = (/** @type {Track} */ track) => track.lanes[0].top < bottom && track.lanes[0].top + heightOf(track) > top;
  const inView = messages.filter((message) => {
    const { from, to } = message;
    return overlapOf(message, scale) >= 0 && isShown(from) && isShown(to) && (isScrolledTo(from) || isScrolledTo(to));
  });
  const own = selected?.block ? inView.filter((message) => partIn(selected, message)) : [];
  pen.fillStyle = pen.strokeStyle = colour("ink");
  pen.lineWidth = 1;
  pen.globalAlpha = inView.length > mostArrows ? 0.35 : 0.7;
  inView.slice(0, mostArrows).forEach((message) => drawArrow(pen, message, scale));
  pen.globalAlpha = 1;
  pen.lineWidth = own.length > 10 ? 1 : 2;
  own.slice(0, mostArrows).forEach((message) => drawArrow(pen, message, scale));
  return inView.length;
}

/** @param {CanvasRenderingContext2D} pen @param {Message} message @param {Scale} scale */
function drawArrow(pen, message, scale) {
  const head = 7, spread = 0.4;
  message.lanes ??= [laneOfCall(message.from, message.begin), laneOfCall(message.to, endOf(message) - 1)];
  const [fromY, toY] = message.lanes.map(({ top, track }) => Math.max(top, track.lanes[0].top) + barHeight / 2);
  const fromX = xOf(scale, message.begin), toX = xOf(scale, endOf(message));
  // A canvas draws badly, or not at all, what reaches very far past its edges.
  const pointAt = (/** @type {number} */ x) => {
    const held = Math.max(-scale.width, Math.min(x, 3 * scale.width));
    return held === x ? undefined : { x: held, y: fromY + ((held - fromX) / (toX - fromX)) * (toY - fromY) };
  };
  const start = pointAt(fromX) ?? { x: fromX, y: fromY }, end = pointAt(toX) ?? { x: toX, y: toY };
  pen.beginPath();
  pen.moveTo(start.x, start.y);
  pen.lineTo(end.x, end.y);
  pen.stroke();
  const angle = Math.atan2(toY - fromY, toX - fromX);
  pen.beginPath();
  pen.moveTo(end.x, end.y);
  for (const side of [angle - spread, angle + spread]) pen.lineTo(end.x - head * Math.cos(side), end.y - head * Math.sin(side));
  pen.fill();
}
