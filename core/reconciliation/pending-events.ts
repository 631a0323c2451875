import type { RunName } from '../domain/run.js';
import type { StripeEvent } from '../domain/stripe-event.js';
import type { Queryable } from '../platform/database.js';

export interface PendingEvent extends RunName, Pick<StripeEvent, 'kind' | 'subject' | 'claim'> {
  id: number;
  key: string;
  /** The ledger has caught up with it since it was kept. */
  agrees: boolean;
  /** An attempt on the bill may be about to change it, so it is too soon to tell. */
  mustWait: boolean;
  runIsOpen: boolean;
}

const attemptOnCharge = (condition: string): string => `EXISTS (
  SELECT FROM billonce.attempts WHERE bill_key = bills.key AND charge = claim AND ${condition})`;

/** The ledger already shows what the event says. An event that cannot be judged disagrees. */
const AGREES = `coalesce(CASE
  WHEN kind = 'new_method' THEN bills.due_at IS NULL OR bills.status = 'held'
    -- An event that names no method may be about a renewal.
    OR (bills.details ? 'paymentMethod' AND claim IS NOT NULL)
    OR (billonce.is_waiting(bills.status) AND bills.payment_method IS NULL
      AND (claim = bills.declined ->> 'paymentMethod' OR claim = ANY (bills.barred_methods)))
  WHEN bills.payment_intent IS DISTINCT FROM subject THEN true
  WHEN kind = 'reversed' THEN false
  WHEN kind = 'refunded' THEN bills.refunded_minor::text = claim
  WHEN billonce.was_paid(bills.status) THEN true
  WHEN kind = 'processing'
    THEN bills.status = 'processing' OR bills.charge = claim OR ${attemptOnCharge('true')}
  -- A debit that fails late does so on the charge that was already known.
  WHEN kind = 'failed' THEN (bills.charge = claim AND bills.status <> 'processing')
    OR ${attemptOnCharge(`outcome = 'declined'`)}
END, false)`;

const MUST_WAIT = `coalesce(CASE kind
  WHEN 'new_method' THEN bills.due_at <= now() OR bills.status = 'pending'
    OR billonce.is_in_flight(bills.status)
  ELSE bills.due_at <= now() AND (bills.status = 'unknown' OR bills.closing IS NOT NULL)
END, false)`;

/** Keeps the events that disagree with a bill, and drops the rest. */
export async function storeEvents(database: Queryable, events: StripeEvent[]): Promise<void> {
  if (events.length === 0) return;
  await database.query(
    `INSERT INTO billonce.notices (bill_key, event_id, kind, subject, claim)
     SELECT bills.key, "eventId", kind, subject, claim
     FROM json_to_recordset($1) AS given ("eventId" text, kind text, subject text, claim text),
       LATERAL (
         SELECT * FROM billonce.bills WHERE payment_intent = subject
         UNION ALL SELECT * FROM billonce.bills WHERE customer = subject AND NOT set_aside
       ) AS bills
     WHERE NOT ${AGREES}
     ON CONFLICT DO NOTHING`,
    [JSON.stringify(events)],
  );
}

/** The next events, each judged against its bill as that stands now. */
export async function pendingEvents(
  database: Queryable,
  afterId: number,
  limit: number,
): Promise<PendingEvent[]> {
  const { rows } = await database.query<PendingEvent>(
    `SELECT notices.id, key, kind, subject, claim, series, period, finished_at IS NULL AS "runIsOpen",
       ${AGREES} AS agrees, ${MUST_WAIT} AS "mustWait"
     FROM (SELECT * FROM billonce.notices WHERE id > $1 ORDER BY id LIMIT $2) AS notices
     JOIN billonce.bills ON key = bill_key
     JOIN billonce.runs ON runs.id = run_id
     ORDER BY notices.id`,
    [afterId, limit],
  );
  return rows;
}

export async function dropEvents(database: Queryable, events: PendingEvent[]): Promise<void> {
  await database.query('DELETE FROM billonce.notices WHERE id = ANY ($1)', [
    events.map(({ id }) => id),
  ]);
}
