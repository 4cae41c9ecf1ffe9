// As much of uPlot as the page uses.

declare class uPlot {
  constructor(options: uPlot.Options, columns: number[][], parent: HTMLElement);
  setSize(size: uPlot.Size): void;
  static paths: { stepped(options: { align: 1 | -1 }): uPlot.Paths };
}

declare namespace uPlot {
  interface Size { width: number; height: number }
  interface Options extends Size { scales: Record<"x" | "y", Scale>; axes: Axis[]; series: Series[] }
  interface Scale { time?: boolean; range?(chart: uPlot, least: number, most: number): [number, number] }
  interface Axis {
    stroke: string;
    grid: { stroke: string; width: number };
    size?: number;
    incrs?: number[];
    values(chart: uPlot, ticks: number[]): string[];
  }
  interface Series {
    label: string;
    stroke?: string;
    fill?: string;
    points?: { show: boolean };
    paths?: Paths;
    value(chart: uPlot, value: number | null): string;
  }
  type Paths = (chart: uPlot, series: number, first: number, last: number) => object;
}
