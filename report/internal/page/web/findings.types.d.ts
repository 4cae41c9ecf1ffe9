// What findings.go writes.

interface Data {
  findings: Finding[];
  noFindings?: string;
}

interface Finding { kind: string; label: string; price: string; share: number; message: string; remedy: string; lead: Lead }
