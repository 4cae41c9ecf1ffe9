// What memory.go writes.

interface Data {
  curves: Curve[];
}

interface Curve { name: string; step: number; levels: number[] }
