// What flame.go writes.

interface Data {
  topDown: Call[];
  bottomUp: Call[];
}

interface Call { construct: number; count: number; total: number; self: number; estimated?: boolean; lead: Lead; children: Call[] }

// A rectangle of the flame graph. Its left edge is in time.
interface Frame { call: Call; left: number; depth: number }
