// Going from another part to the timeline.

/** @param {Lead} lead */
function follow(lead) {
  if (lead === 0) return;
  const [, , begin, length] = data.timeline.leads[lead];
  state.step({ ...keysAround({ begin, length }), span: keyOfLead(lead), why: String(lead), at: "timeline" });
  timeline?.bringIntoSight();
}
