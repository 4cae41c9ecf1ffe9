// The time that the timeline shows: changing it, and turning it into pixels.

const shortestView = 100;

/** @returns {Interval} */
function viewed() {
  const { from, to } = state.window;
  return { begin: from - data.from, length: to - from };
}

/**
 * Returns the keys of the nearest window that the page has. A long one is in whole microseconds.
 * @param {number} begin @param {number} length
 */
function viewKeys(begin, length) {
  const kept = Math.min(Math.max(shortestView, length), data.window);
  if (kept === data.window) return windowKeys(data.from, data.from + data.window);
  const unit = kept >= 1e6 ? 1000 : 1;
  const round = (/** @type {number} */ time) => Math.round(time / unit) * unit;
  const from = round(data.from + Math.max(0, Math.min(begin, data.window - kept)));
  return windowKeys(from, from + round(kept));
}

/** @param {number} factor @param {number} across the share of the width at which time stays put */
function zoomView(factor, across) {
  const { begin, length } = viewed();
  const zoomed = Math.max(shortestView, length * factor);
  state.adjust(viewKeys(begin + (length - zoomed) * across, zoomed));
}

/** @param {number} share of the width */
function panView(share) {
  const { begin, length } = viewed();
  state.adjust(viewKeys(begin + share * length, length));
}

/**
 * Returns the keys of a window that has an interval in its middle half.
 * @param {Interval} interval
 */
function keysAround({ begin, length }) {
  const around = length > 0 ? Math.max(2 * length, shortestView) : data.window / 20;
  return viewKeys(begin + length / 2 - around / 2, around);
}

/** @param {Scale} scale @param {number} time */
function xOf(scale, time) {
  return scale.left + ((time - scale.begin) / scale.length) * scale.width;
}

/** @param {Scale} scale @param {number} x */
function timeAt(scale, x) {
  return scale.begin + ((x - scale.left) / scale.width) * scale.length;
}

/**
 * Visits the intervals in view, with their edges in pixels from the left of the time.
 * @template {Interval} T
 * @param {T[]} all @param {Scale} scale @param {(interval: T, left: number, right: number) => void} visit
 */
function eachInView(all, { begin, length, width }, visit) {
  const perTime = width / length;
  for (const interval of all) {
    const left = (interval.begin - begin) * perTime, right = left + interval.length * perTime;
    if (right >= 0 && left < width) visit(interval, Math.max(left, 0), Math.min(right, width));
  }
}

/**
 * Returns the share of each column of pixels that went on one of the stretches' times.
 * @param {Stretch[]} stretches @param {Scale} scale @param {number} use
 */
function sharesByColumn(stretches, scale, use) {
  const shares = new Float32Array(Math.ceil(scale.width));
  addShares(stretches, scale, use, shares);
  return shares;
}

/** @param {Stretch[]} stretches @param {Scale} scale @param {number} use @param {Float32Array} shares */
function addShares(stretches, scale, use, shares) {
  eachInView(stretches, scale, ({ length, spent }, left, right) => {
    if (spent[use] === 0) return;
    for (let x = Math.floor(left); x < right; x++) shares[x] += ((Math.min(right, x + 1) - Math.max(left, x)) * spent[use]) / length;
  });
}

/** @param {HTMLCanvasElement} canvas @param {Scale} scale */
function drawAxis(canvas, scale) {
  const height = 22, leastApart = 130;
  const whole = scale.left + scale.width;
  const pen = surface(canvas, whole, height);
  const rough = Math.max(1, (scale.length * leastApart) / scale.width);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
  const from = data.from + scale.begin;
  pen.fillStyle = colour("faint");
  for (let tick = Math.ceil(from / step) * step; tick <= from + scale.length; tick += step) {
    const x = xOf(scale, tick - data.from), label = (tick / 1e9).toFixed(decimals) + "s";
    const { width } = pen.measureText(label);
    pen.fillRect(Math.min(x, whole - 1), 15, 1, height - 15);
    pen.fillText(label, Math.min(x - width / 2, whole - width), 8);
  }
}
