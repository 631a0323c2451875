import { dueBills } from '../../../core/collection/due-bills.js';
import { release, retry, skip } from '../../../core/collection/interventions.js';
import { chooseBills } from '../../../core/collection/names.js';
import { billSteps } from '../../../core/collection/steps.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { processEvents } from '../../../core/reconciliation/process-events.js';
import { readEvents } from '../../../core/reconciliation/read-events.js';
import { finishRun } from '../../../core/runs/lifecycle.js';
import { matchEarlierPayments } from '../../../core/runs/prepare.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';

export const DAY = 86_400;
export const CONFIRM = 'payment_intents.confirm';

export const GOOD = 'pm_card_visa';
export const SOFT = 'pm_card_chargeDeclinedInsufficientFunds';
export const HARD = 'pm_card_chargeDeclinedStolenCard';
export const AUTHENTICATE = 'pm_card_authenticationRequired';
export const DEBIT = 'pm_usBankAccount_success';
export const FAILING_DEBIT = 'pm_usBankAccount_insufficientFunds';
export const RETURNED_DEBIT = 'pm_usBankAccount_dispute';

export const row = (customer, amount = 1000, more = {}) => ({
  customer,
  amount_minor: String(amount),
  currency: 'usd',
  ...more,
});

export const seeds = (methods) =>
  Object.entries(methods).map(([id, paymentMethod]) => ({ id, paymentMethod }));

/** One pass of the poller, and the runs that it woke. */
export async function poll(billing, wake = async () => undefined) {
  const woken = [];
  const context = {
    ...(await billing.connections.context()),
    wake: async ({ period }) => void (await wake(), woken.push(period)),
    stopping: new AbortController().signal,
  };
  await readEvents(context);
  await processEvents(context);
  return woken;
}

export const passTime = ({ clock }, seconds) => clock.advance(seconds * 1000);

/** An installation with one run, in which the test decides what happens when. `methods` is by customer id. */
export async function startCollection(methods, { retryDays = [1, 3, 5, 7], env } = {}) {
  const billing = await startInstallation({ customers: seeds(methods), env });
  const { connections, database, stripe } = billing;
  const context = await connections.context();
  const steps = billSteps(context);
  const by = { actor: 'operator', reason: 'a reason' };
  const choose = (customers) => chooseBills(database, RUN, customers);

  const rig = {
    ...billing,
    steps,
    async approve(rows = Object.keys(methods).map((customer) => row(customer))) {
      await approvePlan(connections, {
        planId: (await billing.plan(rows)).id,
        actor: 'test',
        batched: true,
        watchDeclines: false,
        retryGapsMs: retryDays.map((days) => days * DAY * 1000),
        collectUntil: new Date(Date.now() + 21 * DAY * 1000),
      });
      await matchEarlierPayments(context, RUN);
    },
    due: () => dueBills(database, RUN, { afterSeq: 0, limit: 1000 }),
    /** Works until no bill is due, and leaves the run unfinished. */
    collect: () => billing.drive(RUN, { finish: false }),
    async begin(rows) {
      await rig.approve(rows);
      await rig.collect();
      return rig;
    },
    finish: () => finishRun(context, RUN),
    poll: (wake) => poll(billing, wake),
    async passDays(days) {
      for (let day = 0; day < days; day++) {
        await passTime(billing, DAY);
        await rig.poll();
        await rig.collect();
      }
    },

    retry: async (...customers) => retry(connections, await choose(customers), by),
    skip: async (customer, only) => skip(connections, await choose([customer]), by, only),
    release: async (customers, shown) => release(connections, await choose(customers), by, shown),

    statusOf: async (customer) => (await billing.bill(customer)).status,
    /** By the simulator's books: charges of the customer, failed or not. */
    tries: async (customer) =>
      (await stripe.declines({ customer })).length + (await stripe.payments({ customer })).length,
    /** The operations that reach Stripe during `work`. */
    async callsDuring(work) {
      const before = (await stripe.requests()).length;
      await work();
      return (await stripe.requests()).slice(before).map(({ operation }) => operation);
    },
  };
  return rig;
}

/** Has the guard against paying twice hold these customers' bills of 10.00. */
export async function payOutside(outside, ...customers) {
  for (const customer of customers) {
    const { invoice_settings } = await outside.customers.retrieve(customer);
    await outside.paymentIntents.create({
      customer,
      amount: 1000,
      currency: 'usd',
      payment_method: invoice_settings.default_payment_method,
      confirm: true,
      off_session: true,
    });
  }
}
