import { formatMoney } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import type { Queryable } from '../platform/database.js';
import { formatTime } from '../reports/wording.js';
import { PAYMENTS_BALANCE } from '../stripe/balance.js';
import { totalsOf } from './categories.js';
import type { DateRange } from './date-range.js';
import { readLines } from './lines.js';
import { readPayouts } from './payouts.js';
import type {
  AwaitedPayments,
  Books,
  BooksBalance,
  BooksCopy,
  BooksDifference,
  BooksPayout,
  BooksTotals,
} from './types.js';

interface StoredBalance {
  currency: string;
  opening: number;
  pending: number;
  /** Stripe's balance less the sum of the copy, when they could last be compared. */
  differenceMinor: number;
  checkedAt: Date | null;
}

/** The books of a range, from the ledger's copy alone. */
export async function readBooks(snapshot: Queryable, range: DateRange): Promise<Books> {
  const copy = await readCopy(snapshot, range);
  const everyLine = await readLines(snapshot, range);
  const lines = everyLine.filter(({ balanceType }) => balanceType === PAYMENTS_BALANCE);
  const payouts = await readPayouts(snapshot, range);
  const stored = await readBalances(snapshot, range);

  const totals: Books['totals'] = {};
  const balances: Books['balances'] = {};
  for (const balance of stored) {
    const { currency, opening, differenceMinor } = balance;
    const own = lines.filter((line) => line.currency === currency);
    if (own.length === 0 && opening === 0 && differenceMinor === 0) continue;
    totals[currency] = totalsOf(own);
    balances[currency] = balanceOf(balance, totals[currency], payouts, copy);
  }
  return {
    from: range.from,
    to: range.to,
    timeZone: range.timeZone,
    copy,
    totals,
    balances,
    lines,
    otherBalances: everyLine.filter(({ balanceType }) => balanceType !== PAYMENTS_BALANCE),
    payouts,
    awaited: await readAwaited(snapshot, range),
    differences: [...stored.flatMap(balanceDifference), ...payouts.flatMap(payoutDifference)],
  };
}

function balanceOf(
  { currency, opening, pending, differenceMinor, checkedAt }: StoredBalance,
  totals: BooksTotals,
  payouts: BooksPayout[],
  { copiedAt, isComplete }: BooksCopy,
): BooksBalance {
  const closing = opening + totals.net - totals.payouts;
  const isCurrent = isComplete && copiedAt !== null && checkedAt !== null && checkedAt >= copiedAt;
  // A difference stands until a check clears it, but a tie vouches only for the copy that it checked.
  const proof = differenceMinor !== 0 ? 'differs' : isCurrent ? 'ties' : 'unchecked';
  const inTransit = payouts
    .filter((payout) => payout.currency === currency)
    .filter(({ status }) => status === 'pending' || status === 'in_transit')
    .reduce((sum, { amountMinor }) => sum + amountMinor, 0);
  const stripeClosing = proof === 'unchecked' ? null : closing + differenceMinor;
  return { opening, closing, stripeClosing, proof, pending, inTransit };
}

function balanceDifference(balance: StoredBalance): BooksDifference[] {
  const { currency, differenceMinor, checkedAt } = balance;
  if (differenceMinor === 0 || checkedAt === null) return [];
  const gap = describeGap(differenceMinor, currency);
  const detail = `At ${formatTime(checkedAt)} UTC, Stripe's balance was ${gap} the sum of all its transactions.`;
  return [{ kind: 'balance', currency, payout: null, differenceMinor, detail }];
}

function payoutDifference(payout: BooksPayout): BooksDifference[] {
  const { id, date, currency, amountMinor, contents, contentsMinor, proof } = payout;
  if (proof !== 'differs') return [];
  const differenceMinor = amountMinor - (contentsMinor ?? 0);
  const gap = describeGap(differenceMinor, currency);
  const detail = `Payout ${id} of ${date} is ${gap} the ${plural(contents ?? 0, 'transaction')} that Stripe lists in it.`;
  return [{ kind: 'payout', currency, payout: id, differenceMinor, detail }];
}

function describeGap(differenceMinor: number, currency: string): string {
  const gap = formatMoney({ amountMinor: Math.abs(differenceMinor), currency });
  return `${gap} ${differenceMinor > 0 ? 'more' : 'less'} than`;
}

async function readCopy(snapshot: Queryable, { until }: DateRange): Promise<BooksCopy> {
  const { rows } = await snapshot.query<BooksCopy>(
    `SELECT copied_at AS "copiedAt", coalesce(copied_at >= $1, false) AS "coversDates",
       is_complete OR coalesce(copied_at >= $1, false) AS "isComplete"
     FROM billonce.balance_copy`,
    [until],
  );
  return rows[0] ?? { copiedAt: null, isComplete: false, coversDates: false };
}

async function readBalances(snapshot: Queryable, range: DateRange): Promise<StoredBalance[]> {
  const { rows } = await snapshot.query<StoredBalance>(
    `SELECT currency, coalesce(opening, 0)::bigint AS opening, coalesce(pending, 0)::bigint AS pending,
       coalesce(difference_minor, 0) AS "differenceMinor", checked_at AS "checkedAt"
     FROM billonce.balance_checks FULL JOIN (
       SELECT currency, sum(amount_minor - fee_minor) FILTER (WHERE starts_at < $1) AS opening
       FROM billonce.balance_sums WHERE balance_type = $3 AND starts_at < $2 GROUP BY currency
     ) AS sums USING (currency) LEFT JOIN (
       SELECT currency, sum(amount_minor - fee_minor) AS pending FROM billonce.balance_transactions
       WHERE balance_type = $3 AND created_at < $2
         AND available_at > (SELECT queued_at FROM billonce.balance_copy)
       GROUP BY currency
     ) AS unavailable USING (currency)
     ORDER BY currency`,
    [range.since, range.until, PAYMENTS_BALANCE],
  );
  return rows;
}

async function readAwaited(snapshot: Queryable, range: DateRange): Promise<AwaitedPayments[]> {
  const { rows } = await snapshot.query<AwaitedPayments>(
    `SELECT currency, sum(payments)::bigint AS count, sum(amount_minor)::bigint AS "amountMinor"
     FROM billonce.awaited_payments WHERE starts_at >= $1 AND starts_at < $2
     GROUP BY currency ORDER BY currency`,
    [range.since, range.until],
  );
  return rows;
}
