// Quantities, written as package units writes them for the text report.

/**
 * Rounds as Go does: a half goes to the even digit.
 * @param {number} value @param {number} decimals
 */
function fixed(value, decimals) {
  const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1;
  const below = Math.floor(value * 10 ** decimals);
  return (isHalf && below % 2 === 0 ? below / 10 ** decimals : value).toFixed(decimals);
}

/** @param {number} ns */
function writeTime(ns) {
  const units = ["ns", "us", "ms", "s"];
  let value = ns, unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
  return `${fixed(value, decimals)} ${units[unit]}`;
}

/** @param {number} bytes */
function writeBytes(bytes) {
  if (bytes < 10) return `${Math.round(bytes)} B`;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let value = bytes, unit = 0;
  for (; value >= 1024; unit++) value /= 1024;
  const tenths = Math.round(value * 10) / 10;
  return `${tenths < 10 ? tenths.toFixed(1) : Math.round(value)} ${units[unit]}`;
}

/** @param {number} fraction */
function writeShare(fraction) {
  const isTiny = fraction > 0 && fraction < 0.0095;
  return (isTiny ? fixed(Math.max(0.1, 100 * fraction), 1) : fixed(100 * fraction, 0)) + "%";
}

/** @type {Record<Unit, (value: number) => string>} */
const formats = {
  time: writeTime,
  moment: (ns) => fixed(ns / 1e9, 6) + "s",
  count: String,
  id: String,
  share: writeShare,
  ratio: (n) => fixed(n, 2),
  bytes: writeBytes,
  rate: (n) => writeBytes(n) + "/s",
};

/**
 * Writes a moment as formats.moment does, or with nanoseconds if it has any.
 * @param {number} ns
 */
function exactMoment(ns) {
  const whole = Math.round(ns);
  return (whole / 1e9).toFixed(whole % 1000 === 0 ? 6 : 9) + "s";
}

/**
 * Reads a time as --from does, such as 1.5s, 200ms, 1m30s or plain seconds. It returns NaN for anything else.
 * @param {string} text
 */
function readMoment(text) {
  /** @type {Record<string, number>} */
  const sizes = { ns: 1, us: 1e3, "\u00b5s": 1e3, "\u03bcs": 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
  const compact = text.replace(/\s/g, "");
  if (/^(\d+\.?\d*|\.\d+)$/.test(compact)) return Math.round(Number(compact) * 1e9);
  const terms = Array.from(compact.matchAll(/(\d+\.?\d*|\.\d+)([nu\u00b5\u03bcm]?s|m|h)/gy));
  const isWhole = terms.length > 0 && terms.map(([term]) => term).join("") === compact;
  return isWhole ? Math.round(terms.reduce((sum, [, number, unit]) => sum + Number(number) * sizes[unit], 0)) : NaN;
}
