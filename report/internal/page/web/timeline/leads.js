// Going from another part to the timeline.

/** @param {Lead} lead */
function follow(lead) {
  if (lead === 0) return;
  const { begin, length } = data.leads[lead];
  state.step({ ...windowKeys(Math.max(0, begin - length / 2), begin + 1.5 * length + 1), at: "timeline" });
  document.getElementById("timeline")?.scrollIntoView();
}
