import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import type { MessageKind } from '../notifications/mail/rules.js';
import type { Queryable } from '../platform/database.js';

interface Planned extends Money {
  kind: 'planned';
  planId: string;
  actor: string;
  source: string;
  lines: number[];
  label: string;
}

interface RunEvent {
  kind: 'run';
  action: string;
  actor: string;
  reason: string | null;
  planId: string | null;
}

interface Attempt {
  kind: 'attempt';
  number: number;
  paymentIntent: string;
  paymentMethod: string;
  /** Null until an answer is recorded. */
  outcome: string | null;
  reason: string | null;
  charge: string | null;
  requestId: string | null;
}

interface Move extends WordedReason {
  kind: 'move';
  from: Status;
  to: Status;
}

interface Intervention {
  kind: 'intervention';
  action: string;
  actor: string;
  reason: string | null;
}

interface Refund {
  kind: 'refund';
  actor: string;
  amountMinor: number;
  status: string;
  stripeRefund: string | null;
  /** The invoice that it is for, if it names one. */
  reference: string | null;
  reason: string | null;
  detail: string | null;
}

interface Message {
  kind: 'message';
  id: string;
  template: MessageKind;
  /** `unknown`: it may have gone, so it is not sent again. `deferred`: it is, while it stays true. */
  status: 'sent' | 'unknown' | 'deferred' | 'refused' | 'no_address';
  address: string | null;
  hasLink: boolean;
  detail: string | null;
}

export type TimelineEntry = { at: Date } & (
  Planned | RunEvent | Attempt | Move | Intervention | Refund | Message
);

/** Each gives `at` and an entry's fields, for `bill`. What happened at one instant goes in this order. */
const SOURCES: Record<TimelineEntry['kind'], string> = {
  planned: `
    SELECT created_at AS at, plan_id AS "planId", created_by AS actor, source, lines, label,
      amount_minor AS "amountMinor", currency
    FROM listings`,
  // Stops and resumes are part of the story only while the bill is open.
  run: `
    SELECT at, action, actor, reason, plan_id AS "planId" FROM billonce.run_events
    WHERE run_id = bill.run_id AND CASE action
      WHEN 'approved' THEN plan_id = bill.plan_id OR plan_id IN (SELECT plan_id FROM listings)
      WHEN 'finished' THEN false
      ELSE bill.due_at IS NOT NULL
        OR at <= (SELECT max(at) FROM billonce.bill_history WHERE bill_key = bill.key)
    END`,
  intervention: `
    SELECT at, action, actor, reason FROM billonce.bill_events WHERE bill_key = bill.key`,
  refund: `
    SELECT requested_at AS at, requested_by AS actor, amount_minor AS "amountMinor", status,
      stripe_refund AS "stripeRefund", reason, detail, (
        SELECT min(reference) FROM billonce.invoices
        WHERE (hash, customer) = (refunds.invoice, bill.customer)
      ) AS reference
    FROM billonce.refunds WHERE bill_key = bill.key`,
  move: `
    SELECT at, from_status AS from, to_status AS to, reason
    FROM billonce.bill_history WHERE bill_key = bill.key`,
  attempt: `
    SELECT committed_at AS at, number, payment_intent AS "paymentIntent",
      payment_method AS "paymentMethod", outcome, reason, charge, request_id AS "requestId"
    FROM billonce.attempts WHERE bill_key = bill.key AND committed_at IS NOT NULL`,
  // A notice ahead of the run names no bill.
  message: `
    SELECT at, id, kind AS template, status, address, has_link AS "hasLink", detail
    FROM billonce.messages WHERE customer = bill.customer AND NOT bill.set_aside AND coalesce(
      (SELECT bool_or(bill_key = bill.key) FROM billonce.message_bills WHERE message_id = id),
      (series, period) = (SELECT series, period FROM billonce.runs WHERE runs.id = bill.run_id))`,
};

/** The rows that stood for `bill` in the approved plans of its run. */
const LISTINGS = `
  SELECT plan_bills.*, plans.created_at, plans.created_by, plans.source
  FROM billonce.plans JOIN billonce.plan_bills ON plan_id = plans.id
  WHERE plans.id IN (SELECT plan_id FROM billonce.run_events
      WHERE run_id = bill.run_id AND action = 'approved')
    AND (NOT bill.set_aside OR plans.id = bill.plan_id)
    -- Release 0.1.0 gave a rejected row another key in the ledger than in its plan.
    AND key = ANY (CASE WHEN bill.set_aside AND NOT bill.details ? 'invoices'
      THEN billonce.set_aside_key(plans.series, plans.period, bill.customer, bill.currency) || ARRAY(
        SELECT key FROM billonce.bills
        WHERE (customer, run_id) = (bill.customer, bill.run_id) AND NOT set_aside)
      ELSE ARRAY[bill.key] END)`;

/** All that the ledger knows to have happened to each bill, oldest first, by the bill's key. */
export async function timelinesOf(
  database: Queryable,
  keys: string[],
): Promise<Map<string, TimelineEntry[]>> {
  const entries = Object.entries(SOURCES).map(
    ([kind, source], rank) =>
      `SELECT at, ${rank} AS rank, '${kind}' AS kind, to_json(entry) AS fields FROM (${source}) AS entry`,
  );
  const { rows } = await database.query<{ key: string; at: Date; kind: string; fields: object }>(
    `SELECT key, at, kind, fields FROM billonce.bills AS bill,
       LATERAL (WITH listings AS (${LISTINGS}) ${entries.join(' UNION ALL ')}) AS entries
     WHERE key = ANY ($1) ORDER BY at, rank`,
    [keys],
  );
  const timelines = new Map<string, TimelineEntry[]>(keys.map((key) => [key, []]));
  for (const { key, at, kind, fields } of rows) {
    const worded = kind === 'move' ? withWordedReason(fields as Unworded<Move>) : fields;
    timelines.get(key)?.push({ kind, ...worded, at } as TimelineEntry);
  }
  return timelines;
}
