import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type Choice,
  type ChosenBill,
  anyAwaitsAttempt,
  namedBills,
} from '../core/collection/chosen-bills.js';
import { chooseBills } from '../core/collection/interventions.js';
import {
  type Connections,
  EVERY_SERVICE,
  type Service,
  withConnections,
} from '../core/connections.js';
import { formatMoney } from '../core/domain/money.js';
import { STATUSES, type Status } from '../core/domain/statuses.js';
import type { Run } from '../core/ledger/runs.js';
import { totalsOf } from '../core/ledger/totals.js';
import { SECOND_MS, parseDurationMs } from '../core/platform/duration.js';
import { messageOf } from '../core/platform/errors.js';
import { runArguments, runNameFrom } from '../core/runs/run-name.js';
import { requireRun } from '../core/runs/run-status.js';
import { findStall } from '../core/runs/stall.js';
import { wakeRun } from '../core/runs/workflow.js';
import { ExitCode } from './exit-code.js';
import { formatCount, plural } from './output/format.js';
import { stallLine } from './output/next-steps.js';
import { totalsLines } from './output/status.js';
import { printTable } from './output/table.js';
import { print, printJson, say } from './output/terminal.js';
import { type RunFlags, commandOnRun } from './run-options.js';

/** What `retry`, `skip` and `release` share: choosing bills, waiting, and saying what came of them. */

export interface InterventionFlags extends RunFlags {
  wait: number;
}

export interface Remark {
  text: string;
  personNeeded?: boolean;
}

export interface Intervention {
  /** What was done, to follow a count of bills: "made due". */
  done: string;
  /** It leads to charges: it starts the services, and a stopped run keeps it from taking effect. */
  charges: boolean;
  /** Commits it, and counts the bills that it changed. */
  commit: (connections: Connections, choice: Choice) => Promise<number>;
  /** What to say of a named bill as it stands afterwards, beside the bill's other rows. */
  remarkOn: (bill: ChosenBill, beforehand: ChosenBill[]) => Remark | undefined;
  /** What to say of a whole run's bills in each status. */
  byStatus?: Partial<Record<Status, Remark>>;
}

const DEFAULT_WAIT_MS = 30 * SECOND_MS;
const LOOK_EVERY_MS = 250;
const MAX_ROWS_SHOWN = 100;
const MAX_REASON_LENGTH = 500;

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

export function intervene(
  period: string,
  customers: string[],
  flags: InterventionFlags,
  intervention: Intervention,
): Promise<void> {
  const name = runNameFrom(period, flags.series);
  // What only stops a bill must not start a worker, which would charge the others.
  const needs: Service[] = intervention.charges ? EVERY_SERVICE : ['database'];
  return withConnections(needs, async (connections) => {
    const { database } = connections;
    const choice = await chooseBills(database, name, customers);
    const beforehand = await namedBills(database, choice);
    const changed = await intervention.commit(connections, choice);
    await seeThrough(connections, choice, changed > 0, flags.wait);

    const run = await requireRun(database, name);
    const totals = await totalsOf(database, run);
    const bills = (await namedBills(database, choice)).map((bill) => {
      const rows = beforehand.filter(({ customer }) => customer === bill.customer);
      const { text = null, personNeeded = false } = intervention.remarkOn(bill, rows) ?? {};
      return { ...bill, remark: text, personNeeded };
    });
    const stop = intervention.charges ? stopOf(run) : undefined;
    const notes = STATUSES.flatMap((status) => {
      const [count, remark] = [totals.counts[status], intervention.byStatus?.[status]];
      const applies = customers.length === 0 && count && remark;
      return applies ? [`${formatCount(count)} ${status}: ${remark.text}.`] : [];
    }).concat(stop ?? []);

    const personNeeded = stop !== undefined || bills.some((bill) => bill.personNeeded);
    if (personNeeded) process.exitCode = ExitCode.personNeeded;
    if (flags.json) {
      const state = run.state === 'active' && run.finishedAt !== null ? 'finished' : run.state;
      printJson({ ...name, state, changed, personNeeded, bills, notes, ...totals });
      return;
    }
    print(`${name.series} ${name.period}: ${plural(changed, 'bill')} ${intervention.done}.`);
    print();
    if (bills.length > 0) printBills(bills);
    else for (const line of totalsLines(totals)) print(line);
    for (const line of notes.length > 0 ? ['', ...notes] : []) print(line);
  });
}

function waitFrom(text: string): number {
  const waitMs = parseDurationMs(text);
  if (waitMs !== undefined) return waitMs;
  throw new InvalidArgumentError('Give a time such as 0, 30s or 5m.');
}

async function seeThrough(
  connections: Connections,
  choice: Choice,
  changed: boolean,
  waitMs: number,
): Promise<void> {
  const { database, settings } = connections;
  // A command that died before it woke the run has left its bills due, so its rerun wakes it.
  if (choice.run.finishedAt !== null) return;
  if (!changed && !(await anyAwaitsAttempt(database, choice))) return;
  try {
    await wakeRun(await connections.temporal(), settings, choice.run);
  } catch (error) {
    say(`The workflow was not signalled (${messageOf(error)}). It will find the change.`);
    return;
  }
  const giveUpAtMs = Date.now() + waitMs;
  while (await anyAwaitsAttempt(database, choice)) {
    const stall = await findStall(connections, choice.run);
    if (stall) return say(stallLine(stall), 'yellow');
    if (Date.now() >= giveUpAtMs) {
      say(`The run goes on. To follow it: billonce status ${runArguments(choice.run)} --watch`);
      return;
    }
    await sleep(LOOK_EVERY_MS);
  }
}

function stopOf(run: Run): string | undefined {
  if (run.state === 'active') return undefined;
  const resumable = (run.state === 'paused' || run.state === 'halted') && !run.needsApproval;
  const remedy = resumable
    ? `billonce resume ${runArguments(run)}`
    : `billonce run FILE --period ${runArguments(run)}`;
  return `The run is ${run.state} (${run.reason ?? ''}), and charges nothing until: ${remedy}`;
}

function printBills(bills: (ChosenBill & { remark: string | null })[]): void {
  const rows = bills
    .slice(0, MAX_ROWS_SHOWN)
    .map((bill) => [
      bill.setAside ? `${bill.customer} (set aside)` : bill.customer,
      formatMoney(bill),
      bill.status,
      [bill.reason, bill.remark].filter((text) => text !== null).join('; '),
    ]);
  printTable(['Customer', 'Amount', 'Status', ''], rows, ['Amount']);
  const unlisted = bills.length - rows.length;
  if (unlisted > 0) print(`  and ${formatCount(unlisted)} more; --json lists them all`);
}
