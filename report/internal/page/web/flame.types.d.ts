// What flame.go writes.

interface Data {
  topDown: Call[];
  bottomUp: Call[];
  tabled: Record<number, { table: string; total: number; self: number } | undefined>;
}

interface Call { construct: number; count: number; total: number; self: number; estimated?: boolean; lead: Lead; children: Call[] }

/** A rectangle of the flame graph. Its left edge is in time, and its parent is an index or -1. */
interface Frame { call: Call; left: number; depth: number; parent: number }
