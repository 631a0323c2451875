import { expect, onTestFinished, test } from 'vitest';
import { bindAccount } from '../../core/ledger/account.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { migrate } from '../../core/platform/migrations.js';
import { confirmAccount } from '../../core/reconciliation/account.js';
import { Gateway } from '../../core/stripe/gateway.js';
import { VaultClient } from '../../vault/client.js';
import { ADMIN_TOKEN, billFor, sdk, startRig } from './rig.js';

async function startLedger() {
  const rig = await startRig({ stripeKey: 'rk_test_old' });
  const { database } = rig;
  await migrate(database, ledgerSchema);
  return {
    ...rig,
    async use(stripeKey: string, at = rig) {
      const { url } = await at.addVault({ stripeKey });
      const vault = new VaultClient(url, ADMIN_TOKEN);
      const gateway = new Gateway(vault, url, 60_000);
      onTestFinished(() => gateway.close());
      await confirmAccount(database, await vault.info(), async () => gateway);
    },
    bound: async () =>
      (await database.query('SELECT * FROM billonce.account')).rows[0].stripe_account,
    async addBill(customer: string, paymentIntent: string | null) {
      await database.query(
        `WITH run AS (
           INSERT INTO billonce.runs (series, period, state, batched, watch_declines, retry_gaps_ms, collect_until)
           VALUES ('monthly', '2027-01', 'active', false, true, '{}', now()) RETURNING id)
         INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details, status, due_at, payment_intent)
         SELECT 'key', id, $1, 'plan', 1000, 'usd', '{}', 'pending', now(), $2 FROM run`,
        [customer, paymentIntent],
      );
    },
    async createIntent() {
      const { amount, currency, customer } = billFor(0);
      const { paymentIntents } = sdk(rig.stripeUrl, 'sk_test_direct');
      return (await paymentIntents.create({ amount, currency, customer })).id;
    },
  };
}

/** As 0.1.0 bound a ledger whose key could not read the account. */
const BY_KEY = { account: 'key:0123456789abcdef', livemode: false };
const REFUSED = 'This ledger belongs to';

test("a rolled restricted key opens the ledger, and another account's does not", async () => {
  const ledger = await startLedger();
  await ledger.use('rk_test_old');
  await ledger.addBill('cus_0', await ledger.createIntent());
  expect(await ledger.bound()).toMatch(/^acct_/);
  await ledger.stripe.setKey('rk_test_old', { revoked: true });
  await ledger.use('rk_test_new');
  await ledger.stripe.setKey('rk_test_quiet', { hidesAccount: true });
  await ledger.use('rk_test_quiet');
  await ledger.use('sk_test_whole');
  await expect(ledger.use('rk_test_other', await startRig())).rejects.toThrow(REFUSED);
  await expect(ledger.use('rk_live_new')).rejects.toThrow(REFUSED);
});

test('a ledger that is bound to a key takes any key that can read its payments', async () => {
  const ledger = await startLedger();
  await bindAccount(ledger.database, BY_KEY);
  await ledger.addBill('cus_0', await ledger.createIntent());
  // The other account has the same customers, as after a copy between accounts.
  await expect(ledger.use('rk_test_other', await startRig())).rejects.toThrow(REFUSED);
  await expect(ledger.use('rk_live_new')).rejects.toThrow(REFUSED);
  await ledger.stripe.setKey('rk_test_blind', { denied: ['account', 'payment_intents'] });
  await expect(ledger.use('rk_test_blind')).rejects.toThrow('permission');
  expect(await ledger.bound()).toBe(BY_KEY.account);
  await ledger.use('rk_test_new');
  expect(await ledger.bound()).toMatch(/^acct_/);
});

test('with no payment yet, it takes a key that can read its customers', async () => {
  const ledger = await startLedger();
  await bindAccount(ledger.database, BY_KEY);
  await ledger.stripe.addCustomers([{ id: 'cus_ours' }]);
  await ledger.addBill('cus_ours', null);
  await expect(ledger.use('rk_test_other', await startRig())).rejects.toThrow(REFUSED);
  await ledger.use('rk_test_new');
});
