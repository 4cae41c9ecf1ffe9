// Tables that sort by any column, and show a page of rows until asked for all.

const pageOfRows = 15;

class SortedTable {
  /** @param {HTMLElement} parent @param {Table} table */
  constructor(parent, table) {
    this.table = table;
    this.limit = pageOfRows;
    this.search = element("input", "");
    this.search.placeholder = this.search.ariaLabel = "Filter";
    this.search.addEventListener("input", () => this.fill());
    this.headers = [
      ...table.texts.map((title, i) => this.header(title, "", (a, b) => a.texts[i].localeCompare(b.texts[i], "en", { numeric: true }))),
      ...table.numbers.map(({ title }, i) => this.header(title, "number", (a, b) => a.numbers[i] - b.numbers[i])),
    ];
    this.body = element("tbody", "");
    this.rest = button("", () => {
      this.limit = Infinity;
      this.fill();
    });
    if (table.rows.length > pageOfRows) parent.append(element("div", "tools", this.search, this.rest));
    parent.append(element("div", "wide", element("table", "", element("thead", "", element("tr", "", ...this.headers)), this.body)));
    if (table.more > 0) parent.append(element("p", "faint", `${formats.count(table.more)} more are left out; weft report --json has all.`));
    this.fill();
  }

  /** @param {string} title @param {string} className @param {(a: Row, b: Row) => number} compare */
  header(title, className, compare) {
    const cell = element("th", className);
    cell.append(button(title, () => {
      const order = cell.getAttribute("aria-sort");
      const descending = order ? order === "ascending" : className === "number";
      this.headers.forEach((other) => other.removeAttribute("aria-sort"));
      cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
      this.table.rows.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
      this.fill();
    }));
    return cell;
  }

  fill() {
    const sought = this.search.value.toLowerCase();
    const rows = this.table.rows.filter(({ texts }) => texts.some((text) => text.toLowerCase().includes(sought)));
    this.body.replaceChildren(...rows.slice(0, this.limit).map(({ texts, numbers }) => element("tr", "",
      ...texts.map((text) => element("td", "", element("div", "clamped", text))),
      ...numbers.map((n, i) => element("td", "number", n < 0 ? "" : formats[this.table.numbers[i].unit](n))))));
    this.rest.textContent = `Show all ${formats.count(rows.length)}`;
    this.rest.hidden = rows.length <= this.limit;
  }
}

addPart(90, () => {
  for (const table of data.tables) new SortedTable(section(table.title), table);
});
