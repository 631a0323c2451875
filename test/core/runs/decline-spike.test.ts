import { expect, test } from 'vitest';
import { FIRST_SLICE } from '../../../core/collection/page.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

const rows = billsFor(FIRST_SLICE + 10);

test('a sample that is declined pauses the run, until a person allows declines', async () => {
  const billing = await startBilling({ env: { BILLONCE_RETRY_SCHEDULE: 'none' } });
  const { stripe } = billing;
  await stripe.generateCustomers({ count: rows.length, mix: { pm_card_chargeDeclined: 1 } });

  const paused = await billing.run(rows, { batched: true });

  expect(paused).toMatchObject({ state: 'paused', reason: expect.stringContaining('declined') });
  expect(await stripe.declines()).toHaveLength(FIRST_SLICE);

  await billing.cli(['resume', RUN.period, '--allow-declines']);
  expect((await billing.wait()).counts).toEqual({ needs_customer: rows.length });
  expect(await stripe.declines()).toHaveLength(rows.length);
});

test('a call that hangs in a sound sample holds up no other bill', async () => {
  const billing = await startBilling({ customers: rows.length });
  await billing.stripe.addFault({ kind: 'hold', operation: 'payment_intents.confirm' });

  await billing.start(rows, { batched: true });
  await billing.until(({ counts }) => counts.paid === rows.length - 1);

  expect(await billing.stripe.requests({ operation: 'payment_intents.confirm' })).toHaveLength(
    rows.length,
  );
  await billing.stripe.releaseHeld();
  await billing.wait();
  await billing.expectCharged(rows);
});
