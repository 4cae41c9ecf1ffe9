// The findings.

/** @param {HTMLElement} parent */
function addFindings(parent) {
  if (data.findings.length === 0) parent.append(element("p", "", data.noFindings ?? "There are none."));
  for (const { kind, label, price, share, message, remedy } of data.findings) {
    const cost = element("div", "", element("strong", "", price));
    if (share > 0) cost.append(Object.assign(element("meter", ""), { value: share, low: 0, high: 0, optimum: 0 }));
    parent.append(element("div", "finding", cost, element("div", "",
      element("p", "", element("span", "kind", kind), element("b", "", label)),
      element("p", "", message),
      element("p", "faint", "Fix: " + remedy))));
  }
}

addPart(20, () => addFindings(section("Findings")));
