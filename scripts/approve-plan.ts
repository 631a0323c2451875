import {
  type Plan,
  Refusal,
  type StartOptions,
  planApproval,
  readPlan,
  runArguments,
  start,
} from '../core/index.js';
import { followRun } from './follow-run.js';
import { leaveToApprover } from './leave-to-approver.js';
import { requireConsent, warnIfLive } from './output/ask.js';
import { plural } from './output/format.js';
import { amounts, planDocument, planLines } from './output/plan.js';
import { reportStatus } from './output/status.js';
import { say } from './output/terminal.js';

export interface ApprovalFlags extends StartOptions {
  yes?: true;
  json?: boolean;
}

export async function approveMadePlan(planId: string, flags: ApprovalFlags): Promise<void> {
  const planned = await readPlan(planId, { startServices: true });
  const { obstacle } = await planApproval(planId);
  if (obstacle !== null) throw new Refusal(obstacle);
  await approveAndFollow(planned, flags);
}

/** Shows a plan, asks, starts it, and reports the run once each bill has had its first try. */
export async function approveAndFollow(planned: Plan, flags: ApprovalFlags): Promise<void> {
  const { batched, allowDeclines } = flags;
  const runTimes = { ...planned.runTimes, isBatched: batched ?? planned.runTimes.isBatched };
  for (const line of [...planLines({ ...planned, runTimes }), ...approvalLines(planned), ''])
    say(line);
  if ((await planApproval(planned.id)).obstacle !== null) {
    leaveToApprover(planned.id, flags.json ? planDocument(planned) : undefined);
    return;
  }
  warnIfLive(planned);
  if (!planned.livemode) say(`Test key for ${planned.account}: no real money moves.`);
  await requireConsent(questionFor(planned), flags.yes);

  // With --yes nobody has read it, and a second process may be approving the same file.
  const shown = flags.yes ? undefined : planned;
  const run = await start(planned.id, { batched, allowDeclines, shown });
  const [done, link] = [planned.paused ? 'Approved.' : 'Started.', run.temporalUiUrl];
  say(link ? `${done} Watch it in the Temporal UI: ${link}` : done);
  const status = await followRun(run);
  say();
  reportStatus(status, flags.json);
}

function questionFor({ inAll, toRefund }: Plan): string {
  const bills = inAll.bills > 0 && `${plural(inAll.bills, 'bill')}, ${amounts(inAll)}`;
  if (toRefund.bills > 0)
    return `Refund ${amounts(toRefund)}${bills ? `, and charge ${bills}` : ''}?`;
  return bills ? `Charge ${bills}?` : 'Nothing would be charged. Approve the plan anyway?';
}

/** An approval also covers earlier open bills, which the plan's own total leaves out. */
function approvalLines(planned: Plan): string[] {
  const { inAll, toCharge, droppedRefunds, paused } = planned;
  return [
    inAll.bills > toCharge.bills &&
      `In all, with earlier bills and those that wait for the customer, this approves ` +
        `${plural(inAll.bills, 'bill')}, ${amounts(inAll)}.`,
    droppedRefunds.bills > 0 &&
      `It drops ${plural(droppedRefunds.bills, 'refund')} of payments in flight, ` +
        `${amounts(droppedRefunds)}. Those payments stay.`,
    paused &&
      `The run is paused, and stays so. Nothing is charged until: billonce resume ${runArguments(planned)}`,
  ].filter((line) => typeof line === 'string');
}
