import { readFile, readdir } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { describeReason } from '../../core/domain/reasons.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { publicBillReason } from '../../core/notifications/public-reason.js';
import { openDatabase } from '../../core/platform/database.js';
import { createTestDatabase } from '../support/database.js';

const NO_METHOD = 'the customer has no default payment method';
const UNPAID = 'the payment could not be made';

/** What 0.1.0 stored, and what a webhook may show of it if that differs. */
const STORED = [
  [null],
  [NO_METHOD],
  ['insufficient_funds'],
  ['insufficient_funds: no retries are left'],
  ['authentication_required: the customer must authenticate the payment'],
  ['expired_card: a new payment method is needed'],
  ['refer_to_customer: such a debit is not retried automatically'],
  ['an earlier try was declined for good: a new payment method is needed'],
  ['its PaymentIntent was cancelled in Stripe'],
  ['the collection window ended'],
  ['found in Stripe'],
  ['paid before it could be corrected'],
  ['paid before it could be stopped'],
  ['the run was revoked', UNPAID],
  ['payment_method_restricted: no retries are left', 'generic_decline: no retries are left'],
  ['the collection window ended; lost_card', 'the collection window ended; generic_decline'],
  ['the collection window ended; INV-7 is also under Ada Ltd', 'the collection window ended'],
  ['resource_missing: pm_1 is attached to cus_other', 'resource_missing'],
  ['It belongs to: cus_other', UNPAID],
  ['cus_other: not this customer', UNPAID],
  ['Invalid email address: ada@example.com', UNPAID],
  ['No vault answered at http://10.0.0.7:8787', UNPAID],
];

test("0.1.0's reasons keep their words, and stay private in webhooks", async () => {
  const database = openDatabase(await createTestDatabase());
  onTestFinished(() => database.end());
  const files = (await readdir(ledgerSchema.migrations)).sort();
  const apply = async (names) => {
    for (const name of names) {
      await database.query(await readFile(new URL(name, ledgerSchema.migrations), 'utf8'));
    }
  };
  await database.query(
    'CREATE SCHEMA billonce CREATE TABLE migrations (name text, run_on timestamp)',
  );
  await apply(files.filter((name) => name < '0008'));
  await database.query(
    `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details,
       status, reason, closing)
     SELECT n, 1, n, 'plan', 1000, 'usd', '{}', 'failed', reason,
       jsonb_build_object('status', 'failed', 'reason', reason)
     FROM unnest($1::text[]) WITH ORDINALITY AS given (reason, n)`,
    [STORED.map(([text]) => text)],
  );
  await database.query(
    `INSERT INTO billonce.outbox (id, type, data)
     VALUES ('msg_' || md5('1'), 'bill.failed', '{"status": "failed", "reason": "lost_card"}')`,
  );

  await apply(files.filter((name) => name >= '0008' && name < '0015'));

  const { rows } = await database.query('SELECT reason, closing FROM billonce.bills ORDER BY seq');
  expect(rows.map(({ reason }) => reason && describeReason(reason))).toEqual(
    STORED.map(([text]) => text),
  );
  expect(rows.map(({ reason }) => publicBillReason('failed', reason))).toEqual(
    STORED.map(([text, shown = text]) => shown),
  );
  expect(rows.map(({ closing }) => closing.reason)).toEqual(rows.map(({ reason }) => reason));
  expect((await database.query('SELECT data FROM billonce.event_log')).rows).toMatchObject([
    { data: { reason: { code: 'declined', declineCode: 'lost_card' } } },
  ]);
});
