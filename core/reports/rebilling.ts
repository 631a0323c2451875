import { type Allocation, unreferencedHash } from '../domain/invoice.js';
import { type RunName, runLabel } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import type { BillLine } from './bill-lines.js';
import type { ListedBill } from './listed-bills.js';

/** Which of a report's rows a plan may read back and collect. */

/** Unpaid for certain. A held bill is left out too: it may have been paid in another way. */
const UNPAID: Status[] = ['pending', 'retrying', 'needs_customer', 'failed', 'cancelled'];

/** The run that each line's invoice has moved to, where another bill now answers for it. */
export type Takeovers = Map<BillLine, string>;

export function rebillableLines(bill: ListedBill, run: RunName, takeovers: Takeovers): BillLine[] {
  const { details, lines, currency, closingAs } = bill;
  const isAsListed =
    closingAs === null || (['cancelled', 'failed'].includes(closingAs) && !bill.awaitsCorrection);
  // The series' next plan collects what was carried.
  if (!isUnpaid(bill) || !isAsListed || bill.reasonCode === 'carried') return [];
  if (details.invoices === undefined) return lines.some((line) => takeovers.has(line)) ? [] : lines;

  // Without a reference, a row cannot say that it came from an earlier period.
  const isNamed = ({ reference, hash }: BillLine): boolean =>
    reference !== undefined || hash === unreferencedHash(run, currency);
  const debts = lines.filter((line) => isWholeDebt(line) && isNamed(line) && !takeovers.has(line));
  const credits = lines.filter(({ amountMinor }) => amountMinor < 0);
  return debts.length > 0 ? [...debts, ...credits] : [];
}

/** Neither a credit, nor the difference that an adjustment charges. */
function isWholeDebt({ amountMinor, totalMinor }: Allocation): boolean {
  return amountMinor >= 0 && totalMinor === undefined;
}

function isUnpaid({ setAside, status }: ListedBill): boolean {
  return !setAside && UNPAID.includes(status);
}

/**
 * A failed or cancelled bill keeps its invoices when another takes them. Of several that have all
 * ended unpaid, one with the invoice's latest amount answers for it, and of those the newest run's.
 */
export async function findTakeovers(snapshot: Queryable, bills: ListedBill[]): Promise<Takeovers> {
  const wanted = bills
    .filter(isUnpaid)
    .flatMap(({ key, customer, lines }) =>
      lines.filter(isWholeDebt).map((line) => ({ key, customer, line })),
    );
  if (wanted.length === 0) return new Map();
  // Subqueries, since a report's joins are planned for whole runs and would read each table through.
  const { rows } = await snapshot.query<{ run: RunName | null }>(
    `SELECT (
       SELECT (SELECT json_build_object('series', series, 'period', period)
         FROM billonce.runs WHERE id = other.run_id)
       FROM billonce.bills AS other
       WHERE other.key = ANY (ARRAY(
           SELECT unnest(bill_keys) FROM billonce.invoices
           WHERE (hash, customer, recurrence) = (own.hash, own.customer, own.recurrence)))
         AND other.key <> own.key AND (NOT set_aside OR status = 'skipped')
         AND jsonb_build_array(details -> 'invoices', closing #> '{terms,details,invoices}')
           @> jsonb_build_array(jsonb_build_array(jsonb_build_object('hash', own.hash)))
         AND CASE
           WHEN status IN ('failed', 'cancelled')
             THEN (details -> 'invoices' @> jsonb_build_array(
                 jsonb_build_object('hash', own.hash, 'amountMinor', latest_minor)), run_id, seq)
               > (SELECT own.amount_minor IS NOT DISTINCT FROM latest_minor, run_id, seq
                 FROM billonce.bills WHERE key = own.key AND due_at IS NULL)
           WHEN status = 'refunded'
             THEN (SELECT bool_or(undo) FROM billonce.refunds WHERE bill_key = other.key) IS NOT TRUE
           ELSE true
         END
       ORDER BY status IN ('failed', 'cancelled'), run_id DESC LIMIT 1
     ) AS run
     FROM (
       SELECT *, (
         SELECT amount_minor FROM billonce.invoices
         WHERE (hash, customer, recurrence) = (line.hash, line.customer, line.recurrence)
       ) AS latest_minor
       FROM unnest($1::text[], $2::text[], $3::text[], $4::integer[], $5::bigint[])
         WITH ORDINALITY AS line (key, customer, hash, recurrence, amount_minor, place)
     ) AS own
     ORDER BY place`,
    [
      wanted.map(({ key }) => key),
      wanted.map(({ customer }) => customer),
      wanted.map(({ line }) => line.hash),
      wanted.map(({ line }) => line.recurrence ?? 0),
      wanted.map(({ line }) => line.amountMinor),
    ],
  );
  return new Map(
    wanted.flatMap(({ line }, place) => {
      const run = rows[place]?.run;
      return run ? [[line, runLabel(run)]] : [];
    }),
  );
}
