// What heading.go writes.

interface Data {
  heading: string[];
  sampling?: string[];
  efficiency: string;
}
