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
     WHERE NOT billonce.agrees_with_event(bills, kind, subject, claim)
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
       billonce.agrees_with_event(bills, kind, subject, claim) AS agrees,
       coalesce(CASE kind
         WHEN 'new_method' THEN due_at <= now() OR status = 'pending' OR billonce.is_in_flight(status)
         ELSE due_at <= now() AND (status = 'unknown' OR closing IS NOT NULL)
       END, false) AS "mustWait"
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
