import type { Details, FailedMethod } from '../../domain/bill.js';
import type { Money } from '../../domain/money.js';
import type { Reason } from '../../domain/reasons.js';
import type { RunName } from '../../domain/run.js';
import type { Queryable } from '../../platform/database.js';

/** A bill that is still being collected, with what its customer has been told of it. */
export interface OpenBill extends RunName, Money {
  key: string;
  details: Details;
  reason: Reason | null;
  declined: FailedMethod | null;
  /** Null if nothing is asked of the customer, as when Stripe put a try off. */
  need: 'retry' | 'payment_method' | 'authentication' | null;
  /** False while its run is paused or halted. */
  isActive: boolean;
  /** It is about to be tried or checked, so anything said of it could be wrong in a moment. */
  isBusy: boolean;
  dueAt: Date;
  collectUntil: Date;
  finalNoticeAt: Date;
  isFinalNoticeDue: boolean;
  told: string[];
  messages: number;
  /** The customer has changed their method since an earlier link, to no avail. */
  linkHasFailed: boolean;
}

export async function readOpenBills(database: Queryable, customer: string): Promise<OpenBill[]> {
  const { rows } = await database.query<OpenBill>(
    `WITH told AS (
       SELECT message_bills.*, has_link, at
       FROM billonce.messages JOIN billonce.message_bills ON message_id = id
       WHERE customer = $1 AND status NOT IN ('deferred', 'no_address')
     )
     SELECT key, series, period, amount_minor AS "amountMinor", currency, details, bills.reason, declined,
       CASE WHEN status = 'needs_customer' THEN
           CASE WHEN bills.reason ->> 'code' = 'needs_authentication' THEN 'authentication'
             ELSE 'payment_method' END
         WHEN status = 'retrying' AND bills.reason ->> 'code' = 'declined' THEN
           CASE WHEN billonce.is_owed_a_try(bills, runs) THEN 'retry' ELSE 'payment_method' END
       END AS need,
       state = 'active' AS "isActive",
       due_at <= now() OR NOT billonce.is_waiting(status) OR NOT billonce.may_charge(runs) AS "isBusy",
       due_at AS "dueAt", collect_until AS "collectUntil",
       final.at AS "finalNoticeAt", final.at <= now() AS "isFinalNoticeDue",
       ARRAY(SELECT unnest(news) FROM told WHERE bill_key = key) AS told,
       (SELECT count(*) FROM told WHERE bill_key = key AND news <> '{}') AS messages,
       EXISTS (
         SELECT FROM told WHERE has_link
           AND told.payment_method IS DISTINCT FROM declined ->> 'paymentMethod'
           AND (bill_key = key OR (need = 'authentication' AND told.at > now() - interval '180 days'))
       ) AS "linkHasFailed"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id, LATERAL (
       -- Three days before the end of the usual 21, and in proportion for a shorter window.
       SELECT collect_until - least(interval '3 days', (collect_until - max(at)) / 7) AS at
       FROM billonce.run_events WHERE run_id = runs.id AND action = 'approved'
     ) AS final
     WHERE customer = $1 AND NOT set_aside AND billonce.is_chargeable(status)
       AND billonce.is_undecided(bills, runs) AND collect_until > now()
     ORDER BY seq`,
    [customer],
  );
  return rows;
}
