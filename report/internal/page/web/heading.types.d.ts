// What heading.go writes.

interface Data {
  heading: NameIndex[];
  ranks?: string;
  sampling?: string[];
  efficiency?: string[];
}
