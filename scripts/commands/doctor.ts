import { Command } from 'commander';
import { type Finding, doctor } from '../../core/index.js';
import { ExitCode } from '../exit-code.js';
import { print, printJson } from '../output/terminal.js';

const STYLES = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const;

export const command = new Command('doctor')
  .option('--json', 'print one JSON document')
  .action(async ({ json }: { json?: true }) => {
    const { ok, checks } = await doctor();
    if (json) printJson({ ok, checks });
    else printFindings(checks);
    process.exitCode = ok ? ExitCode.done : ExitCode.failed;
  });

function printFindings(findings: Finding[]): void {
  const width = Math.max(...findings.map(({ name }) => name.length));
  for (const { status, name, detail, remedy } of findings) {
    const label = `${status.padEnd('warning'.length)}  ${name.padEnd(width)}  `;
    print(label + detail, STYLES[status]);
    if (remedy !== undefined) print(' '.repeat(label.length) + remedy);
  }
}
