import { expect, test } from 'vitest';
import { Examination } from '../../../core/doctor/examination.js';
import { examineStripe } from '../../../core/doctor/stripe.js';
import { startInstallation } from '../../support/installation.js';
import { STRIPE_KEY } from '../../support/services.js';

test('doctor warns of a key that can collect, but may not read the books', async () => {
  const { stripe, connections, environment } = await startInstallation();
  async function permissions() {
    const exam = new Examination();
    const noLedger = Promise.resolve(undefined);
    await examineStripe(exam, connections.vault, environment.BILLONCE_VAULT_URL, noLedger, false);
    return exam.findings.find(({ name }) => name === 'stripe permissions');
  }
  expect(await permissions()).toMatchObject({ status: 'ok' });

  await stripe.setKey(STRIPE_KEY, { denied: ['balance', 'balance_transactions', 'payouts'] });
  expect(await permissions()).toMatchObject({
    status: 'warning',
    detail: 'the key may not read balance, read balance_transactions, read payouts',
  });
});
