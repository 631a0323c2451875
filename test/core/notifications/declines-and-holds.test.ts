import { expect, test } from 'vitest';
import { plan, retry, start } from '../../../core/index.js';
import { deliverWave } from '../../../core/notifications/delivery.js';
import { senderFor } from '../../../core/notifications/receiver.js';
import { openWebhookQueue } from '../../../core/notifications/webhook-queue.js';
import { readSettings } from '../../../core/platform/settings.js';
import { DAY_MS } from '../../support/clock.js';
import { startInstallation } from '../../support/installation.js';
import { startReceiver } from '../../support/receiver.js';
import { RUN } from '../../support/services.js';

const NO_FUNDS = 'pm_card_visa_chargeDeclinedInsufficientFunds';

async function startListening(customers, env) {
  const installation = await startInstallation({ customers, env });
  const { database, environment, work } = installation;
  const receiver = await startReceiver();
  await openWebhookQueue(database);
  return {
    ...installation,
    async bill(rows, run = RUN) {
      await start((await plan(rows, { ...run, environment })).id, { environment });
      await work();
    },
    async heard() {
      await deliverWave(database, senderFor(readSettings(receiver.environment)));
      return receiver.requests.splice(0).filter(({ type }) => type.startsWith('bill.'));
    },
  };
}

const row = (customer, amount, reference) => ({ customer, amount, currency: 'usd', reference });

test('each soft decline is announced once, with the next try if there will be one', async () => {
  const { bill, heard, passDays, query, environment } = await startListening(
    [{ id: 'cus_0', paymentMethod: NO_FUNDS }],
    { BILLONCE_RETRY_SCHEDULE: '1d,20d', BILLONCE_COLLECTION_WINDOW: '10d' },
  );
  const rows = [row('cus_0', '10.00', 'INV-1')];
  await bill(rows);
  const [first, ...others] = await heard();
  expect(others).toEqual([]);
  expect(first).toMatchObject({
    type: 'bill.declined',
    data: { status: 'retrying', references: ['INV-1'], reason: 'insufficient_funds' },
  });
  expect((Date.parse(first.data.nextTryAt) - Date.now()) / DAY_MS).toBeCloseTo(1);

  await bill(rows);
  // An attempt that never reached Stripe.
  for (const status of ['unknown', 'retrying'])
    await query('UPDATE billonce.bills SET status = $1, version = version + 1', status);
  expect(await heard()).toEqual([]);

  await passDays(1);
  expect(await heard()).toMatchObject([{ type: 'bill.declined', data: { nextTryAt: null } }]);
  await retry(RUN, 'all', { environment, waitMs: 0 });
  expect(await heard()).toEqual([]);
});

test('a held bill is announced once, and a rejected row not at all', async () => {
  const { bill, heard, passDays } = await startListening(2);
  await bill([row('cus_0', '10.00', 'A-1'), row('cus_1', '9000.00', 'B-1')], { period: '2023-12' });
  await passDays(1);
  await heard();

  const rows = [row('cus_0', '5000.00', 'A-2'), row('cus_nobody', '10.00', 'C-2')];
  await bill(rows, { period: '2024-01' });
  expect(await heard()).toMatchObject([
    { type: 'bill.held', data: { customer: 'cus_0', status: 'held', reasonCode: 'large_amount' } },
  ]);
  await bill(rows, { period: '2024-01' });
  expect(await heard()).toEqual([]);
});
