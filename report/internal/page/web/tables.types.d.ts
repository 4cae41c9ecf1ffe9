// What tables.go writes.

interface Data {
  tables: Table[];
}

interface Row { numbers: number[]; texts: string[] }
interface Table { title: string; numbers: { title: string; unit: Unit }[]; texts: string[]; rows: Row[]; more: number }
