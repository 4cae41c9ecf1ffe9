// As much of uPlot as the page uses.

declare class uPlot {
  constructor(options: uPlot.Options, columns: number[][], parent: HTMLElement);
  setSize(size: uPlot.Size): void;
  setScale(key: "x", limits: { min: number; max: number }): void;
  setSelect(box: uPlot.Selection, tell: boolean): void;
  posToVal(pixels: number, key: "x"): number;
  redraw(paths: boolean, axes: boolean): void;
  over: HTMLElement;
  select: uPlot.Selection;
  static paths: { stepped(options: { align: 1 | -1 }): uPlot.Paths };
}

declare namespace uPlot {
  interface Size { width: number; height: number }
  interface Options extends Size {
    scales: Record<"x" | "y", Scale>;
    axes: Axis[];
    series: Series[];
    padding: number[];
    legend: { show: boolean };
    cursor: { y: boolean; points: { show: boolean }; drag: { setScale: boolean; dist: number }; bind: { dblclick(): null } };
    hooks: { setSelect: ((chart: uPlot) => void)[] };
  }
  interface Selection extends Size { left: number; top: number }
  type Colour = () => string;
  interface Scale { time?: boolean; range?(chart: uPlot, least: number, most: number): [number, number] }
  interface Axis {
    stroke: Colour;
    grid: { stroke: Colour; width: number };
    ticks: { stroke: Colour; width: number };
    space?: number;
    size?: number;
    incrs?: number[];
    values(chart: uPlot, ticks: number[]): string[];
  }
  interface Series {
    stroke?: Colour;
    fill?: Colour;
    points?: { show: boolean };
    paths?: Paths;
  }
  type Paths = (chart: uPlot, series: number, first: number, last: number) => object;
}
