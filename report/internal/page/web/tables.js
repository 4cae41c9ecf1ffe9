// Tables. The address holds the column that one is sorted by, as in sort.spans=-Total for the largest first.

const blank = -1;
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Returns the columns that some row has something in, texts first.
 * @param {Table} table @returns {Column[]}
 */
function columnsOf({ texts, numbers, rows }) {
  /** @type {(row: Row, i: number) => Name} */
  const nameIn = (row, i) => data.names[row.texts[i]];
  return [
    ...texts.flatMap((title, i) => (rows.every((row) => nameIn(row, i).whole === "") ? [] : [/** @type {Column} */ ({
      title, style: i === 0 ? "text first" : "text",
      compare: (a, b) => inNaturalOrder(nameIn(a, i).whole, nameIn(b, i).whole),
      cell: (row) => named(nameIn(row, i)),
    })])),
    ...numbers.flatMap(({ title, unit }, i) => (rows.every((row) => row.numbers[i] === blank) ? [] : [/** @type {Column} */ ({
      title, style: "number",
      compare: (a, b) => a.numbers[i] - b.numbers[i],
      cell: (row) => (row.numbers[i] === blank ? "" : formats[unit](row.numbers[i])),
    })])),
  ];
}

class SortedTable {
  /** @param {HTMLElement} parent @param {Table} table */
  constructor(parent, table) {
    this.table = table;
    this.key = "sort." + parent.id;
    this.columns = columnsOf(table);
    this.hasLeads = table.rows.some(({ lead }) => lead !== 0);
    this.rankColumn = table.numbers.findIndex(({ title }) => title === "Rank");
    this.headers = this.columns.map((column) => element("th", column.style, button(column.title, () => this.sortBy(column))));
    this.body = element("tbody", "");
    this.pager = new Pager(parent, () => this.fill());
    const head = element("thead", "", element("tr", "", this.hasLeads ? element("td", "go") : "", ...this.headers));
    this.holder = element("div", "wide", element("table", "", head, this.body));
    parent.append(this.holder, this.pager.button, leftOut(table.more, "rows are"));
    state.watch([this.key], () => this.fill());
    searchable(parent, () => this.fill());
    addEventListener("resize", () => this.fit());
  }

  /** Where a row has no room, its numbers go beneath its texts. */
  fit() {
    const { holder } = this;
    holder.classList.remove("stacked");
    holder.classList.toggle("stacked", holder.scrollWidth > holder.clientWidth);
  }

  /**
   * Numbers go largest first, until the second click.
   * @param {Column} column
   */
  sortBy({ title, style }) {
    const [first, second] = style === "number" ? ["-" + title, title] : [title, "-" + title];
    state.step({ [this.key]: state.get(this.key) === first ? second : first });
  }

  /**
   * A row is also found by its label, as the other parts write it, and by its rank.
   * @param {Row} row
   */
  matches(row) {
    const texts = wholeNames(...row.texts);
    const label = this.table.texts[1] === "Where" ? `${texts[0]} at ${texts[1]}` : "";
    const rank = row.numbers[this.rankColumn] >= 0 ? `rank ${row.numbers[this.rankColumn]}` : "";
    return state.matches(...texts, label, rank);
  }

  /** Returns how many rows match. */
  fill() {
    const rows = this.table.rows.filter((row) => this.matches(row));
    const isDescending = state.get(this.key).startsWith("-"), sortedBy = state.get(this.key).replace(/^-/, "");
    this.columns.forEach(({ title, compare }, i) => {
      this.headers[i].removeAttribute("aria-sort");
      if (title !== sortedBy) return;
      this.headers[i].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      rows.sort((a, b) => (isDescending ? compare(b, a) : compare(a, b)));
    });
    this.body.replaceChildren(...this.pager.page(rows).map((row) => this.rowElement(row)));
    this.holder.hidden = rows.length === 0;
    this.fit();
    return rows.length;
  }

  /** @param {Row} row */
  rowElement(row) {
    const cells = this.columns.map(({ style, cell }) => element("td", style, cell(row)));
    return leading(element("tr", "", this.hasLeads ? element("td", "go", leadButton(row.lead)) : "", ...cells), row.lead);
  }
}

addPart(90, () => {
  for (const table of data.tables) new SortedTable(section(table.title), table);
});
