import Table from 'cli-table3';
import { plain, print } from './terminal.js';

const NO_BORDERS = Object.fromEntries(
  ['top', 'bottom', 'mid']
    .flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`])
    .concat('left', 'left-mid', 'right', 'right-mid', 'middle')
    .map((part) => [part, '']),
);

/** Lines of aligned columns. `rightAligned` names the headings of the columns that hold numbers. */
export function tableLines(
  headings: string[],
  rows: (string | number)[][],
  rightAligned: string[] = [],
): string[] {
  const table = new Table({
    head: headings,
    chars: NO_BORDERS,
    colAligns: headings.map((heading) => (rightAligned.includes(heading) ? 'right' : 'left')),
    style: { head: [], border: [], 'padding-left': 2, 'padding-right': 0 },
  });
  table.push(...rows.map((row) => row.map((cell) => plain(String(cell)))));
  return table
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}

export function printTable(...table: Parameters<typeof tableLines>): void {
  for (const line of tableLines(...table)) print(line);
}
