// What timeline.go and leads.go write.

interface Data {
  tracks: Track[];
  resolution: number;
  leftOut: string[];
  leads: { begin: number; length: number }[];
}

interface Track { name: string; activity: number[]; lanes: number[][] }

// A line of the timeline. Its blocks are five numbers each, the first made absolute.
interface Lane { blocks: number[]; top: number; name?: string }
