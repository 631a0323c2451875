import { formatMoney } from '../../billing/money.js';
import { STATUSES } from '../../billing/statuses.js';
import type { Totals } from '../../billing/totals.js';
import { runArguments } from '../../runs/run-name.js';
import type { RunStatus } from '../../runs/status.js';
import { formatCount, plural } from './format.js';
import { tableLines } from './table.js';

export function statusLines(status: RunStatus): string[] {
  const { series, period, state, reason, exceptions } = status;
  const lines = [
    `${series} ${period}: ${state}${reason === null ? '' : ` (${reason})`}`,
    '',
    ...totalsLines(status),
  ];
  if (exceptions.length > 0) {
    const rows = exceptions.map((bill) => [
      bill.customer,
      formatMoney(bill),
      bill.status,
      bill.reason,
    ]);
    lines.push('', ...tableLines(['Customer', 'Amount', 'Status', 'Reason'], rows, ['Amount']));
  }
  return [...lines, '', ...verdictLines(status), ...nextSteps(status)];
}

function verdictLines(status: RunStatus): string[] {
  const { reconciliation, state } = status;
  const command = `billonce reconcile ${runArguments(status)}`;
  if (reconciliation?.remaining) {
    return [`${plural(reconciliation.remaining, 'difference')} from Stripe: ${command}`];
  }
  if (state !== 'finished') return [];
  return [reconciliation ? 'The ledger agrees with Stripe.' : `Not yet reconciled: ${command}`];
}

export function totalsLines({ counts, totals }: Totals): string[] {
  const currencies = Object.keys(totals);
  const headings = ['Bills', ...currencies.map((currency) => currency.toUpperCase())];
  const rows = STATUSES.filter((status) => counts[status]).map((status) => [
    status,
    formatCount(counts[status] ?? 0),
    ...currencies.map((currency) => {
      const amountMinor = totals[currency]?.[status];
      return amountMinor === undefined ? '' : formatMoney({ amountMinor, currency }).slice(0, -4);
    }),
  ]);
  return tableLines(['Status', ...headings], rows, headings);
}

function nextSteps(status: RunStatus): string[] {
  const run = runArguments(status);
  const again = `billonce run FILE --period ${run}`;
  const { state, counts } = status;
  if (
    state === 'cancelled' ||
    state === 'revoked' ||
    (state === 'halted' && status.needsApproval)
  ) {
    return [`Nothing more is charged. To collect what is still owed: ${again}`];
  }
  if (state === 'paused' || state === 'halted') {
    return [`To go on: billonce resume ${run}`, `To stop for good: billonce cancel ${run}`];
  }

  const until = status.collectUntil.toISOString().slice(0, 10);
  const waiting = (counts.retrying ?? 0) + (counts.needs_customer ?? 0) + (counts.processing ?? 0);
  const steps = [
    counts.held && `${plural(counts.held, 'held bill')}: mend the rows and run the file again.`,
    counts.failed && `${plural(counts.failed, 'failed bill')}: to try again, ${again}`,
    status.idle &&
      counts.unknown &&
      `${plural(counts.unknown, 'unknown outcome')}: billonce keeps asking Stripe. Do not charge by hand.`,
    waiting && `${plural(waiting, 'open bill')}: billonce goes on collecting until ${until}.`,
    state === 'active' && `To follow the run: billonce status ${run} --watch`,
  ].filter((step) => typeof step === 'string');
  return steps.length > 0 ? steps : ['Nothing is left to collect.'];
}
