import type { AccountRole } from '../../domain/journals.js';
import { CATEGORIES } from '../categories.js';
import type { DailyLine } from '../lines.js';

/** A journal entry in one currency. Debits are positive, and the postings add up to zero. */
export interface Entry {
  /** The day or month that it sums up: `2027-01-31` or `2027-01`. */
  span: string;
  /** That of its last movement. */
  date: string;
  currency: string;
  postings: [role: AccountRole, amountMinor: number][];
}

/** `lines` are in order of date, and so are each currency's entries. */
export function entriesOf(lines: readonly DailyLine[], each: 'day' | 'month'): Entry[] {
  const groups = new Map<string, Omit<Entry, 'postings'> & { sums: Map<AccountRole, number> }>();
  for (const line of lines) {
    const { date, currency } = line;
    const span = each === 'day' ? date : date.slice(0, 'YYYY-MM'.length);
    const sums = groups.get(span + currency)?.sums ?? new Map<AccountRole, number>();
    groups.set(span + currency, { span, date, currency, sums });
    for (const [role, minor] of postingsOf(line)) sums.set(role, (sums.get(role) ?? 0) + minor);
  }
  return [...groups.values()]
    .map(({ sums, ...entry }) => ({ ...entry, postings: [...sums].filter(([, sum]) => sum !== 0) }))
    .filter(({ postings }) => postings.length > 0);
}

function postingsOf(line: DailyLine): Entry['postings'] {
  return [
    ['clearing', line.netMinor],
    [roleOf(line), -line.amountMinor],
    ['fees', line.feeMinor - line.taxMinor],
    ['tax', line.taxMinor],
  ];
}

/** Another system's payments get an account of their own, since it may book them too. */
function roleOf({ category, origin }: DailyLine): AccountRole {
  if (origin === 'other') return 'others';
  if (category === 'tax') return 'tax';
  const total = CATEGORIES.get(category)?.total ?? 'unknown';
  return total === 'gross' ? 'payments' : total;
}
