import { formatMoney } from '../../core/domain/money.js';
import { type Status, wasPaid } from '../../core/domain/statuses.js';
import {
  type Cause,
  type EffectTotal,
  type Movement,
  type PlanSummary,
  type StuckBills,
  type Sum,
  describeIgnored,
  describeRunTime,
  sumOf,
} from '../../core/index.js';
import { formatCount, plural } from './format.js';
import { tableLines } from './table.js';

const EXAMPLES_SHOWN = 10;
const REFERENCES_SHOWN = 3;

const SAME_OR_NEW =
  'If it is the same debt, skip it. If it is a new one: billonce reopen REFERENCE';
const releaseOr = (flag: string): string =>
  `If it is owed, release it, or plan again with ${flag}.`;

/** Each cause's heading, and what to do about it. */
const CAUSES: Record<Cause, [heading: string, advice?: string]> = {
  no_match: ['Held, no such customer', 'Fix the row, the customer or --match, and plan again.'],
  several_matches: [
    'Held, several customers match',
    'Tell them apart in Stripe, or give ids, and plan again.',
  ],
  deleted: ['Held, the customer is deleted', 'Name another customer, and plan again.'],
  above_maximum: [
    "Held, above Stripe's maximum",
    'Split the invoice, or collect it in another way and skip it.',
  ],
  reused_reference: [
    'Held, the reference is known from another run',
    `${SAME_OR_NEW}. billonce can tell by itself if this ledger has billed that run from rows with issue dates.`,
  ],
  other_customer: ['Held, the reference stands under another customer', SAME_OR_NEW],
  drops: ['Held, may repeat an earlier invoice', `${SAME_OR_NEW}, or list both as owed or paid.`],
  part_of_group: [
    'Held, billed together with other invoices',
    'List all of them at that sum, or skip the row.',
  ],
  credit_in_doubt: [
    'Held, waits for a held credit note',
    'Answer the credit note and run the file again. To charge it in full: billonce release PERIOD CUSTOMER',
  ],
  renamed_credit: [
    'Held, may repeat an earlier credit note',
    'If it is a new one: billonce reopen REFERENCE. Otherwise list it at what is left, or skip it if nothing is.',
  ],
  credit_was_refunded: [
    'Held, a credit that equals a refund',
    'If it was refunded, skip it. To apply it: billonce reopen REFERENCE',
  ],
  too_late: [
    'Held, paid at another amount',
    'If these amounts are invoice totals, --adjust charges or refunds the difference. If they are what is still due, or out of date, skip them.',
  ],
  not_adjustable: [
    'Held, cannot be adjusted',
    'Check it with billonce show. Refund the difference, or list it as an invoice of its own, and skip the row.',
  ],
  closed: [
    'Held, listed at another amount than before',
    'To collect it: billonce reopen REFERENCE. Otherwise skip it.',
  ],
  other_run: [
    'Held, because of another run',
    'billonce show REFERENCE gives both sides. Resume that run, or release or skip the bill.',
  ],
  earlier_total: [
    'Held, listed at an earlier total',
    "The source is probably out of date: skip it. To go back to that total, use --adjust in the invoice's own period.",
  ],
  credit_changed: [
    'Held, a credit at another amount',
    'If that is what is left of it: billonce reopen REFERENCE. Otherwise skip it.',
  ],
  paid_but_void: ['Paid, and now void', 'To give it back: billonce refund PERIOD REFERENCE'],
  still_closing: ['Held, until an earlier bill has ended'],
  look_alike: ['Held, may be paid already', releaseOr('--allow-look-alikes')],
  billed_by_stripe: ['Held, Stripe may collect it too', releaseOr('--allow-look-alikes')],
  changed_match: [
    'Held, matches another customer than before',
    releaseOr('--allow-changed-matches'),
  ],
  large_amount: ["Held, far above the customer's last", releaseOr('--allow-large-amounts')],
  no_method: ['Charged only once the customer has a payment method to use'],
  earlier: ['Still waiting since an earlier run'],
  stopped: ['No longer collected'],
  ended: [
    'Skipped or given back earlier, and left so',
    'To collect one again: billonce reopen REFERENCE',
  ],
  elsewhere: ['Left with another run'],
  credited: ['Covered by credit notes'],
  credit_left: ['Credit that is left'],
  below_minimum: ["Below Stripe's minimum"],
  not_due: ['Left for a later plan'],
  adjusted: ['To refund'],
};

const STATUS_LABELS: Partial<Record<Status, string>> = {
  held: 'held',
  needs_customer: 'needs the customer',
  skipped: 'skipped',
  cancelled: 'carried or withdrawn',
  processing: 'payment on its way',
};

export function planLines(summary: PlanSummary): string[] {
  const { id, series, period, source, remarks } = summary;
  const sections = [
    [
      `Plan ${id} for ${period} (series ${series}), from ${source}`,
      ...[...remarks.notes, ...describeIgnored(remarks.ignored)].map(indent),
      ...remarks.overrides.map((flag) => indent(`A guard is lifted by ${flag}.`)),
    ],
    breakdownLines(summary),
    correctionLines(summary),
    ...[...summary.cannotCharge, ...summary.notCharged].map(stuckLines),
    expiredCardLines(summary),
    movementLines(summary),
    closingLines(summary),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}

export function nextStepLines(summary: PlanSummary): string[] {
  const { id, inAll, changesBills, droppedRefunds, expiredCards, cannotCharge } = summary;
  if (!changesBills && inAll.bills + droppedRefunds.bills === 0)
    return ['It changes nothing either, so there is no need to run it.'];
  const mayRemind =
    expiredCards.customers > 0 || cannotCharge.some(({ cause }) => cause === 'no_method');
  return [
    ...(mayRemind ? [`To ask for payment methods first, by e-mail: billonce remind ${id}`] : []),
    `Nothing has been charged. To go ahead: billonce run --plan ${id}`,
  ];
}

export function planDocument({ id, remarks, ...summary }: PlanSummary): object {
  return { planId: id, ...summary, ...remarks };
}

function labelOf({ status, effect }: EffectTotal): string {
  if (wasPaid(status)) return `already ${status}`;
  if (effect === 'elsewhere' && status !== 'skipped') return 'with another run';
  const change = effect === 'unchanged' ? 'as before' : effect;
  return STATUS_LABELS[status] ?? `to charge, ${change}`;
}

function breakdownLines(summary: PlanSummary): string[] {
  // Debts and credits that are left do not add up, and are listed further down.
  const breakdown = summary.breakdown.filter(({ effect }) => effect !== 'left');
  if (breakdown.length === 0) return [];
  const labels = [...new Set(breakdown.map(labelOf))];
  const isToCharge = (label: string): number => Number(label.startsWith('to charge'));
  const rows = labels
    .sort((a, b) => isToCharge(b) - isToCharge(a))
    .flatMap((label) => {
      const parts = breakdown.filter((part) => labelOf(part) === label);
      return [...new Set(parts.map(({ currency }) => currency))].map((currency) => {
        const sum = sumOf(parts.filter((part) => part.currency === currency));
        return [label, formatCount(sum.bills), amounts(sum)];
      });
    });
  return tableLines(['', 'Bills', 'Amount'], rows, ['Bills', 'Amount']);
}

function correctionLines({ corrections }: PlanSummary): string[] {
  if (corrections.length === 0) return [];
  const rows = corrections.map(({ label, before, after }) => [
    label,
    formatMoney(before),
    formatMoney(after),
  ]);
  return [
    'The largest corrections:',
    ...tableLines(['Customer', 'Was', 'Now'], rows, ['Was', 'Now']),
  ];
}

function stuckLines({ cause, bills, examples }: StuckBills): string[] {
  const shown = examples.slice(0, EXAMPLES_SHOWN);
  const reasons = new Set(shown.map(({ reason }) => reason));
  const sharedReason = reasons.size === 1 && bills > 1 ? shown[0]?.reason : undefined;
  const lines = shown.map((bill) => {
    const reason = !sharedReason && bill.reason ? `: ${bill.reason}` : '';
    const what = [
      bill.line && `line ${bill.line}`,
      who(bill),
      shortList(bill.references),
      formatMoney(bill),
    ];
    return what.filter(Boolean).join(', ') + reason;
  });
  lines.push(...andMore(bills - shown.length));
  if (sharedReason) lines.push(`In each case, ${sharedReason}`);
  const [heading, advice] = CAUSES[cause];
  return [
    `${heading} (${plural(bills, 'bill')}):`,
    ...[...lines, ...(advice ? [advice] : [])].map(indent),
  ];
}

function expiredCardLines({ expiredCards: { customers, examples } }: PlanSummary): string[] {
  if (customers === 0) return [];
  const shown = examples.slice(0, EXAMPLES_SHOWN).map((card) => `${who(card)}, ${card.expiry}`);
  return [
    `The card has expired, and is tried all the same (${plural(customers, 'customer')}):`,
    ...[...shown, ...andMore(customers - shown.length)].map(indent),
  ];
}

function who({ label, customer }: { label: string; customer: string }): string {
  return label === customer ? label : `${label} (${customer})`;
}

function andMore(count: number): string[] {
  return count > 0 ? [`and ${formatCount(count)} more`] : [];
}

function shortList(references: string[]): string {
  const more = references.length - REFERENCES_SHOWN;
  return references.slice(0, REFERENCES_SHOWN).join(' + ') + (more > 0 ? ` + ${more} more` : '');
}

function movementLines({ period, sinceLastPeriod }: PlanSummary): string[] {
  if (sinceLastPeriod === null) return [];
  const rows = sinceLastPeriod.currencies.flatMap((total) => [
    movementRow(`All in ${total.currency.toUpperCase()}`, total),
    ...total.movers.map((mover) => movementRow(indent(mover.label), mover)),
  ]);
  const numbers = [sinceLastPeriod.period, period, 'Change'];
  return [
    'Since the last period, with the largest movers:',
    ...tableLines(['', ...numbers], rows, numbers),
  ];
}

function movementRow(name: string, { currency, beforeMinor, afterMinor }: Movement): string[] {
  const money = (amountMinor: number): string => formatMoney({ amountMinor, currency });
  const percent = new Intl.NumberFormat('en', { style: 'percent', signDisplay: 'exceptZero' });
  const change = beforeMinor === 0 ? 'new' : percent.format(afterMinor / beforeMinor - 1);
  return [name, money(beforeMinor), money(afterMinor), change];
}

function closingLines({
  toCharge,
  toRefund,
  unlisted,
  rebilled,
  inOtherRuns,
  runTimes,
}: PlanSummary): string[] {
  const lines = [
    toCharge.bills === 0
      ? 'The plan has nothing to charge.'
      : `To charge: ${plural(toCharge.bills, 'bill')}, ${amounts(toCharge)}. ` +
        describeRunTime(runTimes, 'With --batched').join(' '),
  ];
  if (toRefund.bills > 0) {
    lines.push(`To refund: ${plural(toRefund.bills, 'payment')}, ${amounts(toRefund)}.`);
  }
  if (inOtherRuns.bills > 0) {
    lines.push(
      `Still collected from these customers by other runs, though not listed here: ` +
        `${plural(inOtherRuns.bills, 'bill')}, ${amounts(inOtherRuns)}. If one has been reissued, skip it.`,
    );
  }
  if (rebilled.bills > 0) {
    lines.push(
      `It charges again for invoices that were refunded: ${plural(rebilled.bills, 'bill')}, ${amounts(rebilled)}.`,
    );
  }
  if (unlisted.bills > 0) {
    lines.push(
      `Still collected from earlier plans, though not listed here: ` +
        `${plural(unlisted.bills, 'bill')}, ${amounts(unlisted)}. To stop one, skip it.`,
    );
  }
  return lines;
}

export function amounts({ totals }: Sum): string {
  return Object.entries(totals)
    .map(([currency, amountMinor]) => formatMoney({ amountMinor, currency }))
    .join(' + ');
}

function indent(line: string): string {
  return `  ${line}`;
}
