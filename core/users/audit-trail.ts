import { z } from 'zod';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';

export interface AuditEvent {
  /** Also a cursor, for `after`. */
  id: string;
  at: Date;
  actor: string;
  /** Such as `plan made`, `run approved`, `bill skipped`, `refund requested` or `rule turned off`. */
  action: string;
  /** The user, plan, request or key that it was done to. For bills, one of their customers. */
  subject: string | null;
  series: string | null;
  period: string | null;
  /** The reason that was given, or what changed. */
  detail: string | null;
  /** How many bills one act changed. The count stops at 1,000. */
  bills: number | null;
}

const CURSOR = /^(\d{1,16}):(.*)$/s;

/** One act may write a million bill events, so the index is read an act at a time. */
const TRAIL = `
  WITH RECURSIVE bill_acts AS (
    (SELECT at, actor, action FROM billonce.bill_events WHERE at <= billonce.time_of($1)
     ORDER BY at DESC, actor DESC, action DESC LIMIT 1)
    UNION ALL
    SELECT earlier.* FROM bill_acts AS later, LATERAL (
      SELECT at, actor, action FROM billonce.bill_events
      WHERE (at, actor, action) < (later.at, later.actor, later.action)
      ORDER BY at DESC, actor DESC, action DESC LIMIT 1) AS earlier
  ), events (key, at, actor, action, subject, series, period, detail, bills) AS (
    (SELECT 'a' || lpad(id::text, 19, '0'), at, actor, action, subject, series, period, detail, NULL::bigint
     FROM billonce.audit_events WHERE at <= billonce.time_of($1) ORDER BY at DESC LIMIT $3 * 2 + 10)
    UNION ALL
    (SELECT 'b' || act.action || act.actor, act.at, act.actor, 'bill ' || act.action, customer, series, period,
       sample.reason, sample.bills
     FROM (SELECT * FROM bill_acts LIMIT $3 + 10) AS act, LATERAL (
       SELECT min(bill_key) AS key, min(reason) AS reason, count(*) AS bills FROM (
         SELECT bill_key, reason FROM billonce.bill_events
         -- As an ordered range, since an equality that may match most rows is planned as a scan.
         WHERE (at, actor, action) BETWEEN (act.at, act.actor, act.action) AND (act.at, act.actor, act.action)
         ORDER BY at, actor, action LIMIT 1000) AS first) AS sample
     LEFT JOIN billonce.bills USING (key) LEFT JOIN billonce.runs ON runs.id = run_id)
    UNION ALL
    SELECT 'p' || id, created_at, created_by, 'plan made', id, series, period, NULL, NULL FROM billonce.plans
    UNION ALL
    SELECT 'r' || lpad(run_events.id::text, 19, '0'), at, actor,
      CASE WHEN action LIKE 'refunds %' THEN action ELSE 'run ' || action END,
      plan_id, series, period, run_events.reason, NULL
    FROM billonce.run_events JOIN billonce.runs ON runs.id = run_id
    UNION ALL
    SELECT 't' || lpad(id::text, 10, '0'), at, actor,
      CASE WHEN two_people THEN 'rule turned on' ELSE 'rule turned off' END, NULL, NULL, NULL, reason, NULL
    FROM billonce.rule_changes
  )
  SELECT (extract(epoch FROM at) * 1000000)::bigint || ':' || key AS id, at, actor, action, subject, series, period, detail, bills
  FROM events WHERE (at, key COLLATE "C") < (billonce.time_of($1), $2)
  ORDER BY at DESC, key COLLATE "C" DESC LIMIT $3`;

export function auditTrail(options: PageOptions & CallOptions = {}): Promise<Page<AuditEvent>> {
  checkOptions(options, {
    ...PAGE_OPTIONS,
    after: z.string().regex(CURSOR, "must be a page's next"),
  });
  const { limit = DEFAULT_PAGE_SIZE, after = '' } = options;
  const [, micros, key = ''] = CURSOR.exec(after) ?? [];
  return withConnections(['database'], options, async ({ database }) => {
    const { rows } = await database.query<AuditEvent>(TRAIL, [micros, key, limit + 1]);
    return pageFrom(rows, limit, ({ id }) => id);
  });
}
