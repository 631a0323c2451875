import { InvalidArgumentError, Option } from 'commander';
import {
  type Connections,
  checkAccount,
  required,
  withConnections,
} from '../../core/connections.js';
import { WHOLE } from '../../core/domain/refund.js';
import type { RunName } from '../../core/domain/run.js';
import { actor } from '../../core/platform/actor.js';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import { untilInterrupted } from '../../core/platform/signals.js';
import { previewRefunds, requireBills } from '../../core/refunds/preview.js';
import { startRefunds, stopRefunds } from '../../core/refunds/refund.js';
import { type RefundReport, reportRefunds, waitForRefunds } from '../../core/refunds/report.js';
import { dropHeldRefunds } from '../../core/refunds/requests.js';
import type { ReportScope } from '../../core/refunds/views.js';
import { runArguments, runNameFrom } from '../../core/runs/run-name.js';
import { requireRun } from '../../core/runs/run-status.js';
import { hasLostRefundWorkflow } from '../../core/runs/stall.js';
import { ensureServices, ensureVaultToStop } from '../../embedded/services.js';
import { ExitCode } from '../exit-code.js';
import { requireConsent } from '../output/ask.js';
import { formatCount, plural } from '../output/format.js';
import { ProgressBar } from '../output/progress.js';
import { previewLines, questionFor, reportLines } from '../output/refunds.js';
import { print, printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

interface Flags extends RunFlags {
  amount?: string;
  part?: number;
  inAdditionTo?: string[];
  reason?: string;
  yes?: true;
  status?: true;
  stop?: true;
  dropHeld?: true;
}

/** Each of these options chooses what the command does, so no two go together. */
const ACTIONS = ['status', 'stop', 'dropHeld'];

export const command = commandOnRun('refund')
  .argument('[customers...]', 'Stripe customer ids; with none, the whole period')
  .option('--amount <amount>', "refund only this much of one customer's bill, such as 12.50")
  .option('--part <number>', 'with --amount: 2 for a second partial refund, and so on', partFrom)
  .option(
    '--in-addition-to <refunds>',
    "with --amount: Stripe's ids, joined by commas, of equal refunds that this one is not",
    (ids: string, earlier?: string[]) => [
      ...(earlier ?? []),
      ...ids.split(',').map((id) => id.trim()),
    ],
  )
  .option('--reason <text>', 'why, for the record')
  .option('--yes', 'do not ask')
  .addOption(otherAction('--status', 'only show where the refunds stand'))
  .addOption(otherAction('--stop', "stop the period's refunds that have not left"))
  .addOption(otherAction('--drop-held', "give up these customers' held refunds"))
  .action(async (period: string, named: string[], flags: Flags) => {
    const name = runNameFrom(period, flags.series);
    const customers = named.map((customer) => customer.trim());
    const act = flags.stop ? stop : flags.status ? status : flags.dropHeld ? dropHeld : refund;
    const report = await act(name, customers, flags);
    if (flags.json) printJson(report);
    else for (const line of reportLines(report)) print(line);
    if (report.personNeeded && !flags.stop) process.exitCode = ExitCode.personNeeded;
  });

async function refund(name: RunName, customers: string[], flags: Flags): Promise<RefundReport> {
  const preview = await withConnections(['database', 'vault'], async (connections) => {
    required(connections.settings, 'BILLONCE_VAULT_TOKEN');
    const { livemode, account } = await checkAccount(connections);
    const { amount, part, inAdditionTo } = flags;
    const request = { ...name, customers, amount, part, inAdditionTo };
    const previewed = await previewRefunds(await connections.books(), request);
    for (const line of previewLines(previewed)) say(line);
    if (livemode) say(`LIVE key for ${account}: this moves real money.`, ['red', 'bold']);
    return previewed;
  });
  await requireConsent(questionFor(preview), flags.yes);

  return withConnections(['database', 'temporal', 'vault'], async (connections) => {
    await startRefunds(connections, preview, { actor: actor(), reason: flags.reason });
    // A worker also charges, so none is started until these bills have been stopped.
    await ensureServices(['worker']);
    await follow(connections, preview.scope);
    say();
    return reportRefunds(connections.database, preview.scope);
  });
}

function dropHeld(name: RunName, customers: string[], { reason }: Flags): Promise<RefundReport> {
  if (customers.length === 0) throw new Refusal('--drop-held needs the customers by name.');
  return withConnections(['database'], async (connections) => {
    const { database } = connections;
    const scope = { run: await requireRun(database, name), customers };
    await requireBills(connections, { ...scope, part: WHOLE });
    const dropped = await dropHeldRefunds(database, scope, { actor: actor(), reason });
    say(`Dropped ${plural(dropped, 'held refund')}.`);
    return reportRefunds(database, { ...scope, part: null });
  });
}

function status(name: RunName, customers: string[]): Promise<RefundReport> {
  return withConnections(['database'], async (connections) => {
    const run = await requireRun(connections.database, name);
    const scope = { run, customers: customers.length > 0 ? customers : null };
    await requireBills(connections, { ...scope, part: WHOLE });
    const report = await reportRefunds(connections.database, { ...scope, part: null });
    if (!(await hasLostRefundWorkflow(connections, run))) return report;
    say('The refund workflow was terminated or lost. Run the refund command again.', 'yellow');
    return { ...report, personNeeded: true };
  });
}

async function stop(name: RunName, customers: string[], { reason }: Flags): Promise<RefundReport> {
  if (customers.length > 0) {
    throw new Refusal("--stop stops all of the period's refunds. Name no customer.");
  }
  await ensureVaultToStop();
  return withConnections(['database'], async (connections) => {
    const run = await requireRun(connections.database, name);
    const stopped = await stopRefunds(connections, run, { actor: actor(), reason });
    say(`Stopped ${plural(stopped, 'refund')}. No new one can leave for Stripe.`);
    return reportRefunds(connections.database, { run, customers: null, part: null });
  });
}

/** Ctrl-C only stops the watching. */
async function follow(connections: Connections, scope: ReportScope): Promise<void> {
  const detach = new AbortController();
  void untilInterrupted().then(() => detach.abort());
  const bar = new ProgressBar();
  const finished = await waitForRefunds(connections, scope, {
    signal: detach.signal,
    onProgress: (tried, total) => bar.note(`${formatCount(tried)}/${formatCount(total)} tried`),
    onTrouble: (error) => bar.note(`Waiting for the ledger: ${messageOf(error)}`),
  });
  bar.clear();
  if (finished) return;
  const stopping = `billonce refund ${runArguments(scope.run)} --stop`;
  say(`Detached. The refunds go on; to stop them: ${stopping}`, 'yellow');
}

function otherAction(flag: string, description: string): Option {
  const option = new Option(flag, description);
  const others = ACTIONS.filter((name) => name !== option.attributeName());
  return option.conflicts(['amount', 'part', 'inAdditionTo', ...others]);
}

function partFrom(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 999.');
}
