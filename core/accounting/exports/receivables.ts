import type { Money } from '../../domain/money.js';
import type { RunName } from '../../domain/run.js';
import type { Status } from '../../domain/statuses.js';
import { type Transaction, pagesOf } from '../../platform/database.js';
import { planForWholeRuns } from '../../reports/snapshot.js';
import type { DateRange } from '../date-range.js';

/** An invoice that is unpaid, or a credit note on an unpaid bill. */
export interface Receivable extends Money, RunName {
  customer: string;
  name: string | null;
  reference: string | null;
  issuedOn: string | null;
  dueOn: string | null;
  /** Since it fell due; with no due date, since it was issued, or else first approved. */
  daysOverdue: number;
  /** An index into `AGES`. */
  age: number;
  /** Its bill's status on that day. */
  status: Status;
}

/** Minor units for each of `AGES`, by currency. */
export type Aging = Record<string, number[]>;

export const AGES = ['Current', '1–30 days', '31–60 days', '61–90 days', 'Over 90 days'];

const PAGE_SIZE = 1000;

/**
 * What was owed at $3, the end of the day $1 in the zone $2. A bill's status then is the one that its
 * next change left. An invoice can have been on several bills, of which one answers for it.
 */
const OWED = `
  WITH debtors AS (
    SELECT customer FROM billonce.bills WHERE status NOT IN ('paid', 'refunded')
    UNION SELECT customer FROM billonce.bills WHERE key IN (
      SELECT bill_key FROM billonce.bill_history WHERE at >= $3)
  ),
  known AS MATERIALIZED (
    SELECT key, seq, run_id, series, period, customer, set_aside, amount_minor, currency, details,
      coalesce((
        SELECT CASE
          -- Stripe had made the charge, and billonce learned of it later.
          WHEN from_status = 'unknown' AND to_status = 'paid' AND charged_at < $3
          THEN to_status ELSE from_status END
        FROM billonce.bill_history WHERE bill_key = bills.key AND at >= $3
        ORDER BY version LIMIT 1
      ), (
        -- An invoice that is skipped alone moves to a bill that is skipped from the start.
        SELECT 'pending' FROM billonce.bill_events
        WHERE status = 'skipped' AND bill_key = bills.key AND action = 'skipped'
          AND at >= $3 LIMIT 1
      ), status::text) AS status,
      (SELECT max(at) FROM billonce.bill_history
        WHERE bill_key = bills.key AND at < $3) AS changed_at,
      coalesce((
        SELECT min(at) FROM billonce.run_events AS approval
        WHERE run_id = bills.run_id AND (approval.plan_id = bills.plan_id OR (
          SELECT true FROM billonce.plan_bills
          WHERE (plan_id, key) = (approval.plan_id, bills.key) LIMIT 1))
      ), runs.created_at) AS approved_at
    FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
    WHERE runs.created_at < $3 AND customer IN (SELECT customer FROM debtors)
  ),
  lines AS MATERIALIZED (
    SELECT seq, run_id, series, period, customer, set_aside, currency, status, approved_at, line.*,
      coalesce(changed_at, approved_at) AS changed_at,
      -- Release 0.1.0 kept only a bill's sum, so its group is one line, known by its first reference.
      coalesce(lower(btrim(coalesce(reference, details #>> '{references,0}'))), hash,
        translate(left(encode(sha256(convert_to(concat_ws(E'\\n', series, period, currency), 'UTF8')),
          'base64'), 12), '+/', '-_')) COLLATE "C" AS invoice,
      coalesce(reference, (
        SELECT string_agg(each, ', ') FROM jsonb_array_elements_text(details -> 'references') AS each
        WHERE hash IS NULL)) AS label
    FROM known, jsonb_to_recordset(
      coalesce(details -> 'invoices', jsonb_build_array(jsonb_build_object('amountMinor', amount_minor)))
    ) AS line (hash text, recurrence integer, reference text, "amountMinor" bigint,
      "totalMinor" bigint, "issuedOn" text, "dueOn" text)
    WHERE approved_at < $3
  ),
  ranked AS (
    SELECT *, min(approved_at) OVER same AS first_approved_at,
      -- Reopening an invoice bills it under its next recurrence.
      coalesce(recurrence, 0) < max(recurrence) OVER (PARTITION BY customer, invoice, "issuedOn")
        AS is_reopened,
      row_number() OVER (same ORDER BY
      CASE
        WHEN set_aside AND status <> 'skipped' THEN 3
        WHEN status = 'held' OR status = 'processing' OR billonce.is_chargeable(status) THEN 0
        -- A payment settles the invoice, unless an adjustment has since asked for more.
        WHEN status = 'paid' OR "totalMinor" IS NOT NULL THEN 1
        ELSE 2 END,
      changed_at DESC, billonce.may_reopen(status), seq DESC) AS place
    FROM lines WINDOW same AS (PARTITION BY customer, invoice, coalesce(recurrence, 0))
  ),
  owed AS (
    SELECT *, $1::date - coalesce("dueOn"::date, "issuedOn"::date,
      (first_approved_at AT TIME ZONE $2)::date) AS days
    FROM ranked
    WHERE place = 1 AND "amountMinor" <> 0 AND status NOT IN ('paid', 'refunded', 'skipped')
      AND (status = 'disputed' AND is_reopened) IS NOT TRUE
      -- The undo of a whole period withdraws its unpaid bills too.
      AND NOT EXISTS (
        SELECT FROM (SELECT DISTINCT run_id, requested_at FROM billonce.refunds WHERE undo) AS undone
        WHERE run_id = ranked.run_id AND billonce.may_reopen(ranked.status)
          AND requested_at > approved_at AND requested_at < $3)
      -- A rejected row may since have been billed to the customer that it meant.
      AND NOT EXISTS (
        SELECT FROM billonce.invoices AS billed
        WHERE ranked.set_aside AND ranked.reference IS NOT NULL AND billed.customer <> ranked.customer
          AND (billed.hash, billed.amount_minor) = (ranked.hash COLLATE "C", ranked."amountMinor")
          AND EXISTS (
            SELECT FROM billonce.bills JOIN billonce.run_events USING (run_id, plan_id)
            WHERE key = billed.bill_keys[1] AND at < $3))
  )
  SELECT customer, name, label AS reference, series, period, "issuedOn", "dueOn", status,
    "amountMinor", currency, greatest(days, 0) AS "daysOverdue",
    width_bucket(days, ARRAY[1, 31, 61, 91]) AS age
  FROM owed LEFT JOIN billonce.customers ON id = customer`;

/** By customer, oldest first. */
export async function* listReceivables(
  snapshot: Transaction,
  { to, timeZone, until }: DateRange,
): AsyncGenerator<Receivable[]> {
  await planForWholeRuns(snapshot);
  const query = `${OWED} ORDER BY customer, days DESC, seq, invoice`;
  yield* pagesOf<Receivable>(snapshot, query, [to, timeZone, until], PAGE_SIZE);
}

export async function agingOf(
  snapshot: Transaction,
  { to, timeZone, until }: DateRange,
): Promise<Aging> {
  await planForWholeRuns(snapshot);
  const { rows } = await snapshot.query<Money & { age: number }>(
    `SELECT currency, age, sum("amountMinor")::bigint AS "amountMinor" FROM (${OWED}) AS owed
     GROUP BY 1, 2 ORDER BY 1`,
    [to, timeZone, until],
  );
  const aging: Aging = {};
  for (const { currency, age, amountMinor } of rows) {
    (aging[currency] ??= AGES.map(() => 0))[age] = amountMinor;
  }
  return aging;
}
