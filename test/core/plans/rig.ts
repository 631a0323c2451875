import { onTestFinished } from 'vitest';
import { billKey } from '../../../core/domain/bill-key.js';
import { readBills } from '../../../core/ledger/bills.js';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { makePlan } from '../../../core/plans/make-plan.js';
import { openDatabase } from '../../../core/platform/database.js';
import { Refusal } from '../../../core/platform/errors.js';
import { createLogger } from '../../../core/platform/logger.js';
import { migrate } from '../../../core/platform/migrations.js';
import { Gateway } from '../../../core/stripe/gateway.js';
import { confirmIntent, createIntent } from '../../../core/stripe/intents.js';
import { startSimulator } from '../../../simulator/server.js';
import { VaultClient } from '../../../vault/client.js';
import { startVault } from '../../../vault/server.js';
import { createTestDatabase } from '../../support/database.js';
import { sdk } from '../../vault/rig.js';

const STRIPE_KEY = 'sk_test_planning';
const ADMIN_TOKEN = 'admin-token-for-tests';

export const JANUARY = '2024-01';
export const FEBRUARY = '2024-02';

export const row = (customer, amount, more = {}) => ({
  customer,
  amount,
  currency: 'usd',
  ...more,
});
export const invoice = (customer, amount, reference, more = {}) =>
  row(customer, amount, { reference, ...more });
export const rowsOf = (count, amount, from = 0) =>
  Array.from({ length: count }, (_, index) => row(`cus_${from + index}`, amount));

/** Each cause, with the labels of the bills that it keeps from being charged. */
export const stuck = ({ cannotCharge }) =>
  Object.fromEntries(
    cannotCharge.map(({ cause, examples }) => [cause, examples.map(({ label }) => label)]),
  );
export const firstReason = ({ cannotCharge }) => cannotCharge[0].examples[0].reason;

/** The message and problems of the refusal that planning must end in. */
export async function refusal(planning) {
  const error = await planning.then(
    () => new Error('The plan was not refused'),
    (thrown) => thrown,
  );
  if (!(error instanceof Refusal)) throw error;
  return [error.message, ...error.problems].join('\n');
}

/** A ledger, a vault and a simulator with customers cus_0, cus_1 and so on, or with those given. */
export async function startPlanning(customers = 5) {
  const simulator = await startSimulator();
  const stripe = simulator.control;
  if (Array.isArray(customers)) await stripe.addCustomers(customers);
  else await stripe.generateCustomers({ count: customers });

  const databaseUrl = await createTestDatabase();
  const server = await startVault({
    databaseUrl,
    stripeKey: STRIPE_KEY,
    stripeApiBase: simulator.url,
    adminToken: ADMIN_TOKEN,
    workerToken: 'worker-token-for-tests',
    host: '127.0.0.1',
    port: 0,
    rate: 5000,
    upstreamTimeoutMs: 60_000,
    logger: createLogger('test', 'silent'),
  });
  const database = openDatabase(databaseUrl);
  const vault = new VaultClient(server.url, ADMIN_TOKEN);
  const gateway = new Gateway(vault, server.url, 60_000);
  const context = { database, gateway, rate: 20 };
  onTestFinished(async () => {
    await stripe.clearFaults();
    await Promise.all([gateway.close(), database.end(), server.close()]);
    await simulator.close();
  });
  await migrate(database, ledgerSchema);
  const query = async (text, ...values) => (await database.query(text, values)).rows;

  const rig = {
    stripe,
    context,
    vault,
    query,
    /** Stripe as another tool reaches it. */
    outside: sdk(simulator.url, STRIPE_KEY),
    environment: {
      DATABASE_URL: databaseUrl,
      BILLONCE_VAULT_URL: server.url,
      BILLONCE_VAULT_TOKEN: ADMIN_TOKEN,
    },

    plan: (rows, { series = 'monthly', period = JANUARY, options = {}, ...guards } = {}) =>
      makePlan(context, {
        series,
        period,
        source: rows.kind ? rows : { kind: 'rows', rows },
        options,
        guards,
        createdBy: 'test',
      }),
    billsOf: (plan) =>
      query('SELECT * FROM billonce.plan_bills WHERE plan_id = $1 ORDER BY lines', plan.id),

    async approve(plan) {
      await approvePlan(
        { database, vault },
        {
          planId: plan.id,
          actor: 'test',
          batched: false,
          watchDeclines: true,
          retryGapsMs: [],
          collectUntil: new Date(Date.now() + 86_400_000),
        },
      );
      return plan;
    },

    /** Plans, approves, and charges the pending bills as a run would, but dates them `daysAgo`. */
    async bill(rows, { daysAgo = 30, ...planning } = {}) {
      const plan = await rig.approve(await rig.plan(rows, planning));
      const keys = (await rig.billsOf(plan)).map(({ key }) => key);
      for (const bill of await readBills(database, keys)) {
        if (bill?.status !== 'pending') continue;
        const { paymentIntent } = await createIntent(gateway, bill);
        await confirmIntent(gateway, { ...bill, paymentIntent });
        await query(
          `UPDATE billonce.bills SET status = 'paid', due_at = NULL, payment_intent = $2,
             paid_at = now() - $3 * interval '1 day' WHERE key = $1`,
          bill.key,
          paymentIntent,
          daysAgo,
        );
      }
      return plan;
    },

    setStatus: (customer, status, period = JANUARY) =>
      query(
        `UPDATE billonce.bills SET status = $2::text, version = version + 1,
           due_at = CASE WHEN $2 = 'pending' THEN now() END WHERE key = $1`,
        billKey({ series: 'monthly', period }, customer),
        status,
      ),

    charged: async () =>
      (await stripe.payments()).map((p) => `${p.customer} ${p.amount} ${p.currency}`).sort(),

    /** How many rows each of planning's tables holds. */
    async stored() {
      const tables = ['plans', 'plan_bills', 'drafts', 'draft_rows', 'draft_customers'];
      const counts = tables.map((table) => `(SELECT count(*) FROM billonce.${table}) AS ${table}`);
      const [stored] = await query(`SELECT ${counts.join(', ')}`);
      return Object.fromEntries(Object.entries(stored).filter(([, count]) => count > 0));
    },
  };
  return rig;
}
