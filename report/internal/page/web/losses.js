// The breakdown of lost time: one bar for the whole window, and a line for each cause.

const usefulShade = "#5bb98c";
const lossShades = ["#e8763a", "#d1495b", "#e3b23c", "#9d6bd1", "#4f93d6", "#c77dab", "#a67c52", "#3fb0bd"];
const lesserLossShade = "#8d93a1";
const placesOfACause = 3;
// A cause that took less of the time names only its largest place.
const minorShare = 0.02;

/** @param {number} cost */
function writeCost(cost) {
  return `${formats.time(cost)} (${formats.share(cost / data.measured)})`;
}

/** @param {Cause} cause */
function shadeOfCause(cause) {
  return lossShades[data.causes.indexOf(cause)] ?? lesserLossShade;
}

/**
 * The part that is not of the steady state is hatched.
 * @param {Cause} cause @param {number} whole
 */
function causeParts(cause, whole) {
  const steady = gaugePart((cause.cost - cause.passing) / whole, shadeOfCause(cause));
  const passing = gaugePart(cause.passing / whole, shadeOfCause(cause));
  passing.className = "passing";
  return [steady, passing];
}

/** @param {Cause} cause @param {LossAt} place */
function lossMatches(cause, { label, period = "" }) {
  return state.matches(cause.title, period, ...wholeNames(label));
}

/** @param {Cause} cause */
function causeMatches(cause) {
  return state.matches(cause.title) || cause.places.some((place) => lossMatches(cause, place));
}

/** @param {LossAt} place */
function placeElement({ label, cost, period, lead }) {
  const where = element("span", "", periodBadge(period), named(data.names[label]), leadButton(lead));
  return leading(element("p", "", element("span", "amount", formats.time(cost)), where), lead);
}

/** @param {Cause} cause */
function causeElement(cause) {
  const isMinor = cause.cost < minorShare * data.measured;
  const found = cause.places.filter((place) => lossMatches(cause, place));
  const places = found.slice(0, isMinor ? 1 : placesOfACause).map(placeElement);
  const more = found.length - places.length + (state.matches(cause.title) ? cause.more : 0);
  if (more > 0 && !isMinor) places.push(element("p", "faint", element("span", "amount"), `and ${more} more; see the table Losses`));
  return element("div", "cause",
    legendEntry(shadeOfCause(cause), cause.title),
    element("strong", "", writeCost(cause.cost)),
    element("div", "gauge", ...causeParts(cause, data.causes[0].cost)),
    element("div", "places", ...places));
}

/** @param {Cause[]} found */
function windowBar(found) {
  const lost = data.causes.reduce((sum, { cost }) => sum + cost, 0);
  const useful = gaugePart(1 - lost / data.measured, usefulShade);
  useful.title = "useful work: " + writeCost(data.measured - lost);
  const shares = data.causes.flatMap((cause) => causeParts(cause, data.measured).map((part) => {
    part.title = `${cause.title}: ${writeCost(cause.cost)}`;
    part.classList.toggle("unmatched", !found.includes(cause));
    return leading(part, cause.places[0]?.lead ?? 0);
  }));
  const hatched = data.causes.some(({ passing }) => passing > 0) ? " Start-up and one-time losses are hatched." : "";
  return [
    element("p", "", `Of ${formats.time(data.measured)}, useful work took ${writeCost(data.measured - lost)}, and ${writeCost(lost)} was lost.${hatched}`),
    element("div", "gauge window", useful, ...shares),
  ];
}

addPart(25, () => {
  if (data.causes.length === 0) return;
  const parent = section("Lost time");
  const body = parent.appendChild(element("div", ""));
  searchable(parent, () => {
    const found = data.causes.filter(causeMatches);
    body.replaceChildren(...windowBar(found), ...found.map(causeElement));
    return found.length;
  });
});
