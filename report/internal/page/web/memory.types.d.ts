// What memory.go writes.

interface Data {
  curves: Curve[];
  moreCurves: number;
}

interface Curve { name: NameIndex; step: number; levels: number[]; peak: number; peakAt: number; lead: Lead }
