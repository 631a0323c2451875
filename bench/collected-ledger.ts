import { inBulk } from '../core/ledger/bulk.js';
import type { Database } from '../core/platform/database.js';

/**
 * Leaves a ledger's one run as if it had been collected, without Stripe: 92% paid, 7% being retried,
 * 1% waiting for the customer, a few refunded, and only the last bill held.
 */
export async function pretendToCollect(database: Database, planId: string) {
  await inBulk(database, async (bulk) => {
    await bulk.query(
      `INSERT INTO billonce.run_events (run_id, action, actor, plan_id)
       SELECT id, 'approved', 'bench', $1 FROM billonce.runs`,
      [planId],
    );
    await bulk.query(`
      UPDATE billonce.runs SET state = 'active', idle = true, collect_until = now() + '20 days';

      UPDATE billonce.bills SET status = 'held', due_at = 'infinity', version = 1,
        reason = '{"code": "large_amount", "times": 12, "period": null}'
      WHERE seq = (SELECT max(seq) FROM billonce.bills);

      UPDATE billonce.bills SET version = 1, status = 'unknown', payment_intent = 'pi_' || md5(key)
      WHERE status = 'pending' AND seq % 100 < 8;

      UPDATE billonce.bills SET version = 2, payment_intent = 'pi_' || md5(key), charge = 'ch_' || md5(key),
        status = CASE WHEN seq % 100 = 0 THEN 'needs_customer' WHEN seq % 100 < 8 THEN 'retrying' ELSE 'paid' END,
        reason = CASE WHEN seq % 100 < 8 THEN '{"code": "declined", "declineCode": "insufficient_funds"}'::jsonb END,
        due_at = CASE WHEN seq % 100 < 8 THEN now() + '3 days' END,
        paid_at = CASE WHEN seq % 100 >= 8 THEN now() - '1 day'::interval + seq * '40 ms'::interval END
      WHERE status <> 'held';

      INSERT INTO billonce.attempts
        (bill_key, number, committed_at, closed_at, payment_intent, payment_method, outcome, reason, charge)
      SELECT key, 1, now(), now(), payment_intent, payment_method,
        CASE status WHEN 'paid' THEN 'succeeded' ELSE 'declined' END, reason ->> 'declineCode', charge
      FROM billonce.bills WHERE payment_intent IS NOT NULL;

      INSERT INTO billonce.bill_events (bill_key, action, actor)
      SELECT key, 'retried', 'bench' FROM billonce.bills WHERE status = 'retrying';

      INSERT INTO billonce.messages (id, customer, series, period, kind, status, address, has_link)
      SELECT gen_random_uuid(), customer, series, period, 'declined', 'sent', 'accounts@example.com', true
      FROM billonce.bills JOIN billonce.runs ON id = run_id WHERE bills.reason ? 'declineCode';

      INSERT INTO billonce.refunds
        (key, run_id, bill_key, part, payment_intent, amount_minor, currency, requested_by, status, stripe_refund)
      SELECT billonce.refund_key(key, 1), run_id, key, 1, payment_intent, 100, currency, 'bench', 'succeeded',
        're_' || md5(key)
      FROM billonce.bills WHERE seq % 1000 = 50 AND status = 'paid';

      INSERT INTO billonce.approval_requests (id, kind, series, period, made_by, preview)
      SELECT 'req_bench', 'release', series, period, 'bench', jsonb_build_object(
        'series', series, 'period', period, 'customers', 'all', 'unnamed', '[]'::jsonb,
        'sums', jsonb_build_array(jsonb_build_object('currency', currency, 'bills', 1, 'amountMinor', amount_minor)),
        'bills', jsonb_build_array(jsonb_build_object('key', key, 'customer', customer, 'currency', currency,
          'amountMinor', amount_minor, 'references', details -> 'references', 'reason', 'a large amount')))
      FROM billonce.bills JOIN billonce.runs ON id = run_id WHERE status = 'held';

      INSERT INTO billonce.schedules (series, timing, source, options, batched)
      VALUES ('monthly', '{"day": 1, "hour": 9, "minute": 0, "timeZone": "UTC", "bills": "arrears"}',
        '{"kind": "file", "path": "/bills.csv"}', '{}', true)`);
  });
}
