// What data.go and constructs.go write. Times are in nanoseconds.

interface Data {
  from: number;
  window: number;
  constructs: Construct[];
  names: Name[];
}

interface Construct { label: string; brief?: string; sort: string; activity: string; where?: string }

/** Brief is there if it is long. */
interface Name { whole: string; brief?: string }
type NameIndex = number;

type Unit = "time" | "moment" | "count" | "id" | "share" | "ratio" | "bytes" | "rate";

/** What follow takes. 0 leads nowhere. */
type Lead = number;
