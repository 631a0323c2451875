import { FINDING_KINDS } from './audit.js';
import type { ChaosResult } from './chaos-run.js';
import { addCounts } from './journal.js';

const FINDINGS_SHOWN_PER_KIND = 3;

const format = (count: number) => count.toLocaleString('en-US');
const listed = (counts: [string, number][]) =>
  counts.map(([name, count]) => `${name} ${format(count)}`).join(', ');

export function reportOf(title: string, result: ChaosResult) {
  const { bills, seconds, counts, findings, keptIn } = result;
  const ofKind = (kind: string) => findings.filter((finding) => finding.kind === kind);
  const groups = Object.entries(counts).map(([group, byName]) => {
    const entries = Object.entries(byName ?? {}).sort();
    const total = entries.reduce((sum, [, count]) => sum + count, 0);
    return `  ${group}: ${format(total)} (${listed(entries)})`;
  });
  const examples = FINDING_KINDS.flatMap((kind) => ofKind(kind).slice(0, FINDINGS_SHOWN_PER_KIND));
  return [
    `${title}: ${findings.length > 0 ? 'FAILED' : 'passed'}, ${format(bills)} bills in ${Math.round(seconds)} s`,
    ...groups.sort(),
    `  findings: ${format(findings.length)} (${listed(FINDING_KINDS.map((kind) => [kind, ofKind(kind).length]))})`,
    ...examples.map(({ kind, detail }) => `    ${kind}: ${detail}`),
    ...(keptIn ? [`  The event log and the home are in ${keptIn}`] : []),
  ].join('\n');
}

export function totalOf(results: ChaosResult[], seconds: number): ChaosResult {
  return {
    bills: results.reduce((sum, { bills }) => sum + bills, 0),
    seconds,
    counts: results.map(({ counts }) => counts).reduce(addCounts, {}),
    findings: results.flatMap(({ findings }) => findings),
  };
}
