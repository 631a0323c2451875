import { formatMoney } from '../../domain/money.js';
import {
  type ByStatus,
  STATUSES,
  type Status,
  type Totals,
  isFinal,
  sumOf,
  wasPaid,
} from '../../domain/statuses.js';
import type { NamedCustomer } from '../../ledger/customers.js';

/** The last three add up to the first. `collected` is before refunds and disputes. */
export interface Split {
  planned: number;
  collected: number;
  open: number;
  uncollected: number;
}

export function splitOf(byStatus: ByStatus = {}): Split {
  const sumWhere = (test: (status: Status) => boolean): number =>
    STATUSES.filter(test).reduce((sum, status) => sum + (byStatus[status] ?? 0), 0);
  const planned = sumOf(byStatus);
  const collected = sumWhere(wasPaid);
  const open = sumWhere((status) => !isFinal(status));
  return { planned, collected, open, uncollected: planned - collected - open };
}

/** The largest plan first. Minor units compare only roughly, which is enough to order them. */
export function currenciesOf({ totals }: Totals): string[] {
  return Object.keys(totals).sort((a, b) => sumOf(totals[b] ?? {}) - sumOf(totals[a] ?? {}));
}

/** Without the currency's code, for a column or card that gives it once. */
export function bareAmount(amountMinor: number, currency: string): string {
  return formatMoney({ amountMinor, currency }).replace(/ \w+$/, '');
}

export function nameOf({ name, label, customer }: NamedCustomer & { label?: string }): string {
  const known = name ?? label ?? customer;
  return known === customer ? known : `${known} (${customer})`;
}

/** Rounded down, so that 100% means all of it. */
export function share(part: number, whole: number): string {
  if (whole === 0) return '–';
  const percent = Math.floor((1000 * part) / whole) / 10;
  return percent === 0 && part > 0 ? '<0.1%' : `${percent}%`;
}

export function change(now: number, before: number): string {
  if (now === before) return 'no change';
  if (before === 0) return 'new';
  return `${now > before ? '+' : '−'}${Math.abs((100 * (now - before)) / before).toFixed(1)}%`;
}

export const STATUS_NAMES: Record<Status, string> = {
  paid: 'Paid',
  refunded: 'Refunded',
  disputed: 'Disputed',
  processing: 'On its way',
  pending: 'Not yet tried',
  retrying: 'Being retried',
  needs_customer: 'Needs the customer',
  unknown: 'Outcome unknown',
  held: 'Held',
  failed: 'Failed',
  cancelled: 'Cancelled',
  skipped: 'Skipped',
};
