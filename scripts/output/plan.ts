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
  sumOf,
} from '../../core/index.js';
import { HOUR_MS, MINUTE_MS } from '../../core/platform/duration.js';
import { plural } from './format.js';
import { tableLines } from './table.js';

const EXAMPLES_SHOWN = 10;

const CAUSE_HEADINGS: Record<Cause, string> = {
  no_match: 'Held, no such customer',
  several_matches: 'Held, several customers match',
  deleted: 'Held, the customer is deleted',
  two_currencies: 'Held, two currencies',
  below_minimum: "Held, below Stripe's minimum",
  above_maximum: "Held, above Stripe's maximum",
  reused_reference: 'Held, the invoice is on another bill',
  look_alike: 'Held, may be paid already',
  changed_match: 'Held, matches another customer than before',
  large_amount: "Held, far above the customer's last",
  too_late: 'Held, too late to change the bill',
  drops: 'Held, leaves out an invoice',
  no_method: 'Charged only once the customer has a payment method to use',
  earlier: 'Still waiting since an earlier run',
};

const STATUS_LABELS: Partial<Record<Status, string>> = {
  held: 'held',
  needs_customer: 'needs the customer',
  skipped: 'skipped',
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
    ...summary.cannotCharge.map(stuckLines),
    movementLines(summary),
    closingLines(summary),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}

export function planDocument({ id, remarks, ...summary }: PlanSummary): object {
  return { planId: id, ...summary, ...remarks };
}

function labelOf({ status, effect }: EffectTotal): string {
  if (wasPaid(status)) return `already ${status}`;
  const change = effect === 'unchanged' ? 'as before' : effect;
  return STATUS_LABELS[status] ?? `to charge, ${change}`;
}

function breakdownLines({ breakdown }: PlanSummary): string[] {
  if (breakdown.length === 0) return [];
  const labels = [...new Set(breakdown.map(labelOf))];
  const isToCharge = (label: string): number => Number(label.startsWith('to charge'));
  const rows = labels
    .sort((a, b) => isToCharge(b) - isToCharge(a))
    .flatMap((label) => {
      const parts = breakdown.filter((part) => labelOf(part) === label);
      return [...new Set(parts.map(({ currency }) => currency))].map((currency) => {
        const sum = sumOf(parts.filter((part) => part.currency === currency));
        return [label, sum.bills.toLocaleString('en'), amounts(sum)];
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
    const who = bill.label === bill.customer ? bill.label : `${bill.label} (${bill.customer})`;
    const reason = !sharedReason && bill.reason ? `: ${bill.reason}` : '';
    return `line ${bill.line}, ${who}, ${formatMoney(bill)}${reason}`;
  });
  if (bills > shown.length) lines.push(`and ${(bills - shown.length).toLocaleString('en')} more`);
  if (sharedReason) lines.push(`In each case, ${sharedReason}`);
  return [`${CAUSE_HEADINGS[cause]} (${plural(bills, 'bill')}):`, ...lines.map(indent)];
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

function closingLines({ toCharge, unlisted, expectedDurationMs }: PlanSummary): string[] {
  const lines = [
    toCharge.bills === 0
      ? 'The plan has nothing to charge.'
      : `To charge: ${plural(toCharge.bills, 'bill')}, ${amounts(toCharge)}. ` +
        `At Stripe's pace that takes ${roughly(expectedDurationMs)}.`,
  ];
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

function roughly(durationMs: number): string {
  if (durationMs < MINUTE_MS) return 'under a minute';
  if (durationMs < 2 * HOUR_MS)
    return `about ${plural(Math.round(durationMs / MINUTE_MS), 'minute')}`;
  return `about ${plural(Math.round(durationMs / HOUR_MS), 'hour')}`;
}

function indent(line: string): string {
  return `  ${line}`;
}
