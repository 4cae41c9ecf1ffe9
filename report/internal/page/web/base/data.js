// What the page was made from. Each part declares its share of Data in a .types.d.ts file beside its script.

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
