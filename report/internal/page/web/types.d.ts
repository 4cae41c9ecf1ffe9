// What data.go and tables.go write. Times are in nanoseconds.

interface Data {
  heading: string[];
  sampling?: string[];
  efficiency: string;
  from: number;
  window: number;
  findings: Finding[];
  noFindings?: string;
  tables: Table[];
  constructs: Construct[];
  topDown: Call[];
  bottomUp: Call[];
  tracks: Track[];
  resolution: number;
  leftOut: string[];
  curves: Curve[];
}

interface Finding { kind: string; label: string; price: string; share: number; message: string; remedy: string }
interface Construct { label: string; sort: string; activity: string }
interface Call { construct: number; count: number; total: number; self: number; estimated?: boolean; children: Call[] }
interface Track { name: string; activity: number[]; lanes: number[][] }
interface Curve { name: string; step: number; levels: number[] }

type Unit = "time" | "moment" | "count" | "id" | "share" | "ratio" | "bytes" | "rate";
interface Row { numbers: number[]; texts: string[] }
interface Table { title: string; numbers: { title: string; unit: Unit }[]; texts: string[]; rows: Row[]; more: number }

// A line of the timeline. Its blocks are five numbers each, the first made absolute.
interface Lane { blocks: number[]; top: number; name?: string }

// A rectangle of the flame graph. Its left edge is in time.
interface Frame { call: Call; left: number; depth: number }
