import { STATUSES, isFinal, wasPaid } from '../../core/domain/statuses.js';
import { type RunStatus, type Stall, type WaitingPlan, runArguments } from '../../core/index.js';
import { formatTime, plural } from './format.js';

type Step = string | false | 0 | null | undefined;

/** What an operator might do next, each with the command to type. */
export function nextSteps(status: RunStatus & { awaitingApproval?: WaitingPlan | null }): string[] {
  const { state, stall, awaitingApproval } = status;
  return [
    stall && stallLine(stall),
    verdict(status),
    awaitingApproval && waitingPlanLine(awaitingApproval),
    ...(state === 'active' || state === 'finished' ? whileRunning(status) : whenStopped(status)),
  ].filter((step) => typeof step === 'string');
}

export function stallLine({ cause, remedy }: Stall): string {
  return `Work has stopped: ${cause}. ${remedy}`;
}

export function waitingPlanLine({ id, series, period, createdAt, createdBy }: WaitingPlan): string {
  const made = `made by ${createdBy} at ${formatTime(createdAt)} UTC`;
  return `A plan for ${series} ${period} awaits approval (${made}): billonce run --plan ${id} (or: billonce discard ${id})`;
}

export function billsStillCancelling({ state, counts }: RunStatus): number {
  if (state !== 'cancelled' && state !== 'revoked') return 0;
  return STATUSES.reduce((sum, status) => sum + (isFinal(status) ? 0 : (counts[status] ?? 0)), 0);
}

function verdict(status: RunStatus): Step {
  const { reconciliation, state } = status;
  const command = `billonce reconcile ${runArguments(status)}`;
  if (status.paidAfterSkip > 0) {
    return `${plural(status.paidAfterSkip, 'skipped bill')} paid after all, to refund or accept: ${command}`;
  }
  if (reconciliation?.remaining) {
    return `${plural(reconciliation.remaining, 'difference')} from Stripe: ${command}`;
  }
  if (state !== 'finished') return undefined;
  return reconciliation ? 'The ledger agrees with Stripe.' : `Not yet reconciled: ${command}`;
}

function whenStopped(status: RunStatus): Step[] {
  const run = runArguments(status);
  const { state, counts, needsApproval } = status;
  if (state === 'paused' || (state === 'halted' && !needsApproval)) {
    return [
      needsApproval &&
        `The ledger was restored, so approve the run again first: billonce run FILE --period ${run}`,
      `To go on: billonce resume ${run}`,
      `To stop for good: billonce cancel ${run}`,
    ];
  }
  const open = billsStillCancelling(status);
  return [
    open &&
      `Still cancelling ${plural(open, 'bill')}, which needs a worker. A payment on its way may yet arrive.`,
    `Nothing more is charged. To collect what is still owed: billonce run FILE --period ${run}`,
    state !== 'halted' && counts.paid && `To give back what was paid: billonce refund ${run}`,
  ];
}

function whileRunning(status: RunStatus): Step[] {
  const run = runArguments(status);
  const { counts, idle, state, stall, exceptions, rejectedRows } = status;
  const held = (counts.held ?? 0) - rejectedRows;
  const until = status.collectUntil.toISOString().slice(0, 10);
  const declined = (counts.retrying ?? 0) + (counts.needs_customer ?? 0);
  const open = declined + (counts.processing ?? 0);
  const isAllPaid = STATUSES.every((name) => wasPaid(name) || name === 'skipped' || !counts[name]);
  return [
    held > 0 &&
      `${plural(held, 'held bill')}: if owed, billonce release ${run} CUSTOMER; ` +
        `if not, billonce skip ${run} CUSTOMER --reason WHY`,
    rejectedRows &&
      `${plural(rejectedRows, 'rejected row')}: fix the file and run it again, ` +
        `or billonce skip ${run} CUSTOMER --reason WHY. If a doubtful one is a new debt: billonce reopen REFERENCE`,
    counts.failed &&
      `${plural(counts.failed, 'failed bill')}: to try again, billonce run FILE --period ${run}`,
    idle &&
      counts.unknown &&
      `${plural(counts.unknown, 'unknown outcome')}: billonce keeps asking Stripe. Do not charge by hand.`,
    !stall && open && `${plural(open, 'open bill')}: billonce goes on collecting until ${until}.`,
    declined && `To try one again now: billonce retry ${run} CUSTOMER`,
    exceptions.length > 0 && "For a customer's whole story: billonce show CUSTOMER",
    isAllPaid && 'Nothing is left to collect.',
    state === 'active' && !idle
      ? `To follow the run: billonce status ${run} --watch`
      : `For finance: billonce report ${run} --out ${status.series}-${status.period}.html`,
  ];
}
