// What data.go and constructs.go write. Times are in nanoseconds.

interface Data {
  from: number;
  window: number;
  constructs: Construct[];
}

interface Construct { label: string; sort: string; activity: string }

type Unit = "time" | "moment" | "count" | "id" | "share" | "ratio" | "bytes" | "rate";

/** What follow takes. 0 leads nowhere. */
type Lead = number;
