/** What a Picker shows. Its things are numbered from 0, and -1 stands for none. */
interface Picture {
  /** Tells the reader what it shows, and its keys. */
  help: string;
  count(): number;
  draw(canvas: HTMLCanvasElement, width: number): void;
  at(x: number, y: number): number;
  /** The width is negative if it is out of sight. */
  boxOf(index: number): Box;
  describe(index: number): { title: Name; lines: string[]; lead: Lead };
  /** Where an arrow key goes. */
  beside(index: number, key: string): number;
  /** Handles any other key, and returns whether it did. */
  press?(key: string): boolean;
  /** These return changes of the state that go with a click, and with a selection by key. */
  zoom?(index: number): Record<string, string>;
  reveal?(index: number): Record<string, string>;
}

interface Box { left: number; top: number; width: number; height: number }
