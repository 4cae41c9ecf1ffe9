// What tables.go writes.

interface Data {
  tables: Table[];
}

interface Row { numbers: number[]; texts: NameIndex[]; lead: Lead }
interface Table { title: string; numbers: { title: string; unit: Unit }[]; texts: string[]; rows: Row[]; more: number }

/** A column as it is shown. Its style is the class of its cells. */
interface Column { title: string; style: string; compare(a: Row, b: Row): number; cell(row: Row): Node | string }
