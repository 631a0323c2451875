import { InvalidArgumentError, Option } from 'commander';
import { FIRST_INVOICE_PART } from '../../core/domain/refund.js';
import {
  type ApprovalRequest,
  type RefundPreview,
  type RefundReport,
  Refusal,
  type Run,
  dropHeldRefunds,
  previewRefund,
  refund,
  refundStatus,
  runArguments,
  stopRefunds,
  waitForRefunds,
} from '../../core/index.js';
import { messageOf } from '../../core/platform/errors.js';
import { untilInterrupted } from '../../core/platform/signals.js';
import { ExitCode } from '../exit-code.js';
import { leaveToApprover } from '../leave-to-approver.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { formatCount, plural } from '../output/format.js';
import { ProgressBar } from '../output/progress.js';
import { previewLines, questionFor, reportLines } from '../output/refunds.js';
import { print, printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun, namedOrAll } from '../run-options.js';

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
  .argument('[names...]', 'customer ids or invoice references; with none, the whole period')
  .option('--amount <amount>', 'refund only this much of one bill or invoice, such as 12.50')
  .option('--part <number>', 'with --amount: 2 for a second partial refund, and so on', partFrom)
  .option(
    '--in-addition-to <refunds>',
    "Stripe's ids, joined by commas, of equal refunds that this one is not",
    (ids: string, earlier?: string[]) => [
      ...(earlier ?? []),
      ...ids.split(',').map((id) => id.trim()),
    ],
  )
  .option('--reason <text>', 'why, for the record')
  .option('--yes', 'do not ask')
  .addOption(otherAction('--status', 'only show where the refunds stand'))
  .addOption(otherAction('--stop', "stop the period's refunds that have not left"))
  .addOption(otherAction('--drop-held', 'give up the held refunds of what is named'))
  .action(async (period: string, customers: string[], flags: Flags) => {
    const act = flags.stop ? stop : flags.status ? status : flags.dropHeld ? dropHeld : approve;
    const report = await act({ period, series: flags.series }, customers, flags);
    if ('madeBy' in report) {
      leaveToApprover(report.id, flags.json && { request: report });
      return;
    }
    if (flags.json) printJson(report);
    else for (const line of reportLines(report)) print(line);
    if (report.personNeeded && !flags.stop) process.exitCode = ExitCode.personNeeded;
  });

async function approve(
  run: Run,
  customers: string[],
  flags: Flags,
): Promise<RefundReport | ApprovalRequest> {
  const { amount, part, inAdditionTo, reason } = flags;
  const preview = await previewRefund(run, namedOrAll(customers), { amount, part, inAdditionTo });
  for (const line of previewLines(preview)) say(line);
  warnIfLive(preview);
  await requireConsent(questionFor(preview), flags.yes);
  const { request } = await refund(preview, { reason });
  return request ?? follow(preview);
}

async function dropHeld(run: Run, customers: string[], { reason }: Flags): Promise<RefundReport> {
  if (customers.length === 0)
    throw new Refusal('--drop-held needs the customers or invoices by name.');
  const { dropped, ...report } = await dropHeldRefunds(run, customers, { reason });
  say(`Dropped ${plural(dropped, 'held refund')}.`);
  return report;
}

async function status(run: Run, customers: string[]): Promise<RefundReport> {
  const { workflowLost, ...report } = await refundStatus(run, namedOrAll(customers));
  if (workflowLost) {
    say('The refund workflow was terminated or lost. Run the refund command again.', 'yellow');
  }
  return report;
}

async function stop(run: Run, customers: string[], { reason }: Flags): Promise<RefundReport> {
  if (customers.length > 0) {
    throw new Refusal("--stop stops all of the period's refunds. Name no customer.");
  }
  const { stopped, ...report } = await stopRefunds(run, { reason });
  say(`Stopped ${plural(stopped, 'refund')}. No new one can leave for Stripe.`);
  return report;
}

/** Ctrl-C only stops the watching. */
async function follow(preview: RefundPreview): Promise<RefundReport> {
  const detach = new AbortController();
  void untilInterrupted().then(() => detach.abort());
  const bar = new ProgressBar();
  const report = await waitForRefunds(preview, {
    signal: detach.signal,
    onProgress: (tried, total) => bar.note(`${formatCount(tried)}/${formatCount(total)} tried`),
    onTrouble: (error) => bar.note(`Waiting for the ledger: ${messageOf(error)}`),
  });
  bar.clear();
  if (detach.signal.aborted) {
    const stopping = `billonce refund ${runArguments(preview)} --stop`;
    say(`Detached. The refunds go on; to stop them: ${stopping}`, 'yellow');
  }
  say();
  return report;
}

function otherAction(flag: string, description: string): Option {
  const option = new Option(flag, description);
  const others = ACTIONS.filter((name) => name !== option.attributeName());
  return option.conflicts(['amount', 'part', 'inAdditionTo', ...others]);
}

function partFrom(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) < FIRST_INVOICE_PART) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${FIRST_INVOICE_PART - 1}.`);
}
