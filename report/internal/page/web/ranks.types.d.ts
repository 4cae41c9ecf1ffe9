// What ranks.go writes.

interface Data {
  rankBars: RankBar[];
  ranksPerBar: number;
  matrix?: Matrix;
}

interface RankBar { rank: number; host: NameIndex; times: number[]; caused: number; lead: Lead }
interface Matrix { first: number; ranks: number; group: number; cells: MatrixCell[] }
interface MatrixCell { from: number; to: number; bytes: number; count: number; lead: Lead }
