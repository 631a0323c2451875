import { billKey } from '../../../core/domain/bill-key.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { makePlan } from '../../../core/plans/make-plan.js';
import { Refusal } from '../../../core/platform/errors.js';
import { planLines } from '../../../scripts/output/plan.js';
import { DAY_MS } from '../../support/clock.js';
import { startInstallation } from '../../support/installation.js';
import { STRIPE_KEY } from '../../support/services.js';
import { sdk } from '../../vault/rig.js';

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
/** The same for what is stopped, carried or left, by reference. */
export const notCharged = (plan) =>
  Object.fromEntries(
    plan.notCharged.map(({ cause, examples }) => [
      cause,
      examples.flatMap(({ references }) => references),
    ]),
  );
export const printed = (plan) => planLines(plan).join('\n');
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
  const installation = await startInstallation({ customers });
  const { stripe, stripeUrl, clock, connections, database, query } = installation;
  const { DATABASE_URL, BILLONCE_VAULT_URL, BILLONCE_VAULT_TOKEN } = installation.environment;
  const { vault } = connections;
  const context = { database, gateway: await connections.gateway(), rate: 20 };

  const rig = {
    installation,
    stripe,
    clock,
    context,
    vault,
    query,
    /** Stripe as another tool reaches it. */
    outside: sdk(stripeUrl, STRIPE_KEY),
    environment: { DATABASE_URL, BILLONCE_VAULT_URL, BILLONCE_VAULT_TOKEN },

    plan: (
      rows,
      { series = 'monthly', period = JANUARY, options = {}, adjust, dueBy, ...guards } = {},
    ) =>
      makePlan(context, {
        series,
        period,
        source: rows.kind ? rows : { kind: 'rows', rows },
        options,
        guards,
        adjust,
        dueBy,
        createdBy: 'test',
      }),
    billsOf: (plan) =>
      query(
        `SELECT planned.*, coalesce(planned.details, terms.details,
             (SELECT details FROM billonce.bills WHERE key = planned.key)) AS details,
           coalesce(planned.payment_method, terms.payment_method) AS payment_method
         FROM billonce.plan_bills AS planned LEFT JOIN billonce.plan_terms AS terms USING (plan_id, key)
         WHERE plan_id = $1 ORDER BY lines`,
        plan.id,
      ),

    async approve(plan) {
      await approvePlan(
        { database, vault },
        {
          planId: plan.id,
          actor: 'test',
          batched: false,
          watchDeclines: true,
          retryGapsMs: [],
          collectUntil: new Date(Date.now() + DAY_MS),
        },
      );
      return plan;
    },

    /** Plans, approves and collects, and then moves the clock on until that was `daysAgo`. */
    async bill(rows, { daysAgo = 30, ...planning } = {}) {
      const plan = await rig.approve(await rig.plan(rows, planning));
      await installation.drive(plan);
      await clock.advance(daysAgo * DAY_MS);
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
      const tables = [
        'plans',
        'plan_bills',
        'drafts',
        'draft_rows',
        'draft_customers',
        'draft_debts',
      ];
      const counts = tables.map((table) => `(SELECT count(*) FROM billonce.${table}) AS ${table}`);
      const [stored] = await query(`SELECT ${counts.join(', ')}`);
      return Object.fromEntries(Object.entries(stored).filter(([, count]) => count > 0));
    },
  };
  return rig;
}
