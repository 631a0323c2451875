import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatMoney } from '../core/domain/money.js';
import { MAX_REASON_LENGTH } from '../core/domain/option-values.js';
import { type Intervention, runArguments } from '../core/index.js';
import { SECOND_MS, parseDurationMs } from '../core/platform/duration.js';
import { ExitCode } from './exit-code.js';
import { formatCount, plural } from './output/format.js';
import { stallLine } from './output/next-steps.js';
import { totalsLines } from './output/status.js';
import { printTable } from './output/table.js';
import { print, printJson, say } from './output/terminal.js';
import { type RunFlags, commandOnRun } from './run-options.js';

/** The options and output that `retry`, `skip` and `release` share. */

export interface InterventionFlags extends RunFlags {
  wait: number;
  reason?: string;
}

const DEFAULT_WAIT_MS = 30 * SECOND_MS;
const MAX_ROWS_SHOWN = 100;

export function commandOnBills(name: string): Command {
  return commandOnRun(name).addOption(
    new Option('--wait <time>', 'how long to wait for the outcome; the run goes on after it')
      .default(DEFAULT_WAIT_MS, '30s')
      .argParser(waitFrom),
  );
}

export function reasonOption(description: string): Option {
  return new Option('--reason <text>', description).argParser((text) => {
    const reason = text.trim();
    if (reason !== '' && reason.length <= MAX_REASON_LENGTH) return reason;
    throw new InvalidArgumentError(`Say why, in 1 to ${MAX_REASON_LENGTH} characters.`);
  });
}

/** `done` follows the count of changed bills, as in "2 bills made due". */
export function printIntervention(
  { unfinished, ...result }: Intervention,
  done: string,
  json?: true,
): void {
  const { vaultError, signalError, stall, timedOut } = unfinished;
  if (vaultError !== undefined)
    say(`The skip holds, but the vault was not told (${vaultError}). Repeat it later.`);
  if (signalError !== undefined)
    say(`The workflow was not signalled (${signalError}). It will find the change.`);
  if (stall) say(stallLine(stall), 'yellow');
  if (timedOut)
    say(`The run goes on. To follow it: billonce status ${runArguments(result)} --watch`);

  const { series, period, changed, bills, notes } = result;
  if (result.personNeeded) process.exitCode = ExitCode.personNeeded;
  if (json) {
    printJson(result);
    return;
  }
  print(`${series} ${period}: ${plural(changed, 'bill')} ${done}.`);
  print();
  if (bills.length > 0) printBills(result);
  else for (const line of totalsLines(result)) print(line);
  for (const line of notes.length > 0 ? ['', ...notes] : []) print(line);
}

function waitFrom(text: string): number {
  const waitMs = parseDurationMs(text);
  if (waitMs !== undefined) return waitMs;
  throw new InvalidArgumentError('Give a time such as 0, 30s or 5m.');
}

function printBills({ bills, ...run }: Omit<Intervention, 'unfinished'>): void {
  const rows = bills
    .slice(0, MAX_ROWS_SHOWN)
    .map((bill) => [
      bill.setAside ? `${bill.customer} (rejected row)` : bill.customer,
      bill.references.join(', '),
      formatMoney(bill),
      runArguments(bill) === runArguments(run)
        ? bill.status
        : `${bill.status} in ${runArguments(bill)}`,
      [bill.reason, bill.remark].filter((text) => text !== null).join('; '),
    ]);
  printTable(['Customer', 'Invoices', 'Amount', 'Status', ''], rows, ['Amount']);
  const unlisted = bills.length - rows.length;
  if (unlisted > 0) print(`  and ${formatCount(unlisted)} more; --json lists them all`);
}
