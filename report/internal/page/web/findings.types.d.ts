// What findings.go and sources.go write.

interface Data {
  findings: Finding[];
  moreFindings: number;
  noFindings?: string;
}

interface Finding {
  kind: string;
  label: NameIndex;
  period?: string;
  price: string;
  share: number;
  message: NameIndex;
  remedy: NameIndex;
  lead: Lead;
  source?: Source;
}

interface Source { path?: string; first?: number; line?: number; lines?: string[]; missing?: string }
