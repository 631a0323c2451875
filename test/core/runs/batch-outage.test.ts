import { expect, test } from 'vitest';
import { billsFor, startBilling } from '../../support/billing.js';

test('a batch waits out a short outage, and starts no child for it', async () => {
  const rows = billsFor(20);
  const env = { BILLONCE_STRIPE_CONCURRENCY: '20' };
  const billing = await startBilling({ customers: rows.length, env });
  // Every bill's create fails, and so does the SDK's one resend.
  const outage = { kind: 'unavailable', operation: 'payment_intents.create' };
  await billing.stripe.addFault({ ...outage, times: 2 * rows.length });

  await billing.run(rows, { batched: true });

  await billing.expectCharged(rows);
  expect(await billing.executions(`WorkflowType = 'billCustomer'`)).toEqual([]);
});
