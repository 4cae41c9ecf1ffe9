// What metrics.go writes.

interface Data {
  metrics: Metric[];
  moreMetrics: number;
}

interface Metric { name: NameIndex; unit: "" | "bytes" | "seconds"; summary: string; from: number; step: number; levels: number[]; last: number }
