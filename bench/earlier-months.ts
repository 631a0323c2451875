import { inBulk } from '../core/ledger/bulk.js';
import type { Database } from '../core/platform/database.js';

/** How long ago month `$1` of twelve was billed. */
const THEN = `now() - (12 - $1::integer) * interval '30 days'`;
const PLAN = `'plan_' || left(md5($1::integer::text), 12)`;
const PERIOD = `'2020-' || to_char($1::integer, 'FM00')`;
const KEY = `md5($1::integer || key)`;
const hashOf = (hash: string) =>
  `translate(left(encode(sha256(convert_to($1::integer || ${hash}, 'UTF8')), 'base64'), 12), '+/', '-_')`;

/** Each copies the first month to month `$1`, under other keys and hashes. Its JSON stays as it is. */
const COPIES = [
  `INSERT INTO billonce.runs (series, period, state, batched, watch_declines, retry_gaps_ms,
     collect_until, created_at, finished_at)
   VALUES ('monthly', ${PERIOD}, 'active', true, true, '{}', ${THEN}, ${THEN}, ${THEN})`,
  `INSERT INTO billonce.plans (id, series, period, source, digest, created_by, created_at)
   VALUES (${PLAN}, 'monthly', ${PERIOD}, 'bills.csv', ${PLAN}, 'bench', ${THEN})`,
  `INSERT INTO billonce.run_events (run_id, action, actor, plan_id, at)
   SELECT max(id), 'approved', 'bench', ${PLAN}, ${THEN} FROM billonce.runs`,
  `INSERT INTO billonce.plan_customers (plan_id, customer, label, payment_method, rows)
   SELECT ${PLAN}, customer, label, payment_method, rows FROM first_customers`,
  `INSERT INTO billonce.plan_bills (plan_id, key, customer, label, set_aside, lines, amount_minor,
     currency, status, action, effect, status_shown, basis)
   SELECT ${PLAN}, ${KEY}, customer, label, false, lines, amount_minor, currency, status, action,
     effect, status_shown, basis FROM first_planned`,
  `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details,
     payment_method, status, payment_intent, charge, paid_at)
   SELECT ${KEY}, (SELECT max(id) FROM billonce.runs), customer, ${PLAN}, amount_minor, currency,
     details, payment_method, 'paid', 'pi_' || $1::integer || key, 'ch_' || $1::integer || key, ${THEN}
   FROM first_bills ORDER BY 1`,
  `INSERT INTO billonce.invoices (hash, customer, recurrence, reference, currency, amount_minor, bill_keys)
   SELECT ${hashOf('hash')}, customer, 0, replace(reference, 'INV-1-', 'INV-' || $1::integer || '-'),
     currency, amount_minor, ARRAY[md5($1::integer || bill_keys[1])]
   FROM first_invoices ORDER BY 1`,
  `INSERT INTO billonce.tallies (run_id, currency, status, bills, amount_minor, refunded_minor, at)
   SELECT (SELECT max(id) FROM billonce.runs), currency, 'paid', count(*), sum(amount_minor), 0, ${THEN}
   FROM first_bills GROUP BY currency`,
];

/**
 * Turns a ledger with one approved month into one with eleven, all paid. It fills the tables that
 * planning and approving touch, with the triggers off.
 */
export async function fillElevenMonths(database: Database) {
  await inBulk(database, async (bulk) => {
    await bulk.query(`
      SET LOCAL session_replication_role = replica;
      CREATE TEMP TABLE first_customers ON COMMIT DROP AS TABLE billonce.plan_customers;
      CREATE TEMP TABLE first_planned ON COMMIT DROP AS TABLE billonce.plan_bills;
      CREATE TEMP TABLE first_bills ON COMMIT DROP AS TABLE billonce.bills;
      CREATE TEMP TABLE first_invoices ON COMMIT DROP AS TABLE billonce.invoices;
      TRUNCATE billonce.plans, billonce.plan_customers, billonce.plan_bills, billonce.runs,
        billonce.bills, billonce.invoices, billonce.tallies CASCADE`);
    for (let month = 1; month <= 11; month++) {
      for (const copy of COPIES) await bulk.query(copy, [month]);
    }
  });
  // As autovacuum and the checkpointer would have, over a month.
  await database.query('VACUUM ANALYZE');
  await database.query('CHECKPOINT');
}
