// What losses.go writes.

interface Data {
  causes: Cause[];
  measured: number;
}

interface Cause { title: string; cost: number; passing: number; places: LossAt[]; more: number }
interface LossAt { label: NameIndex; cost: number; period?: string; lead: Lead }
