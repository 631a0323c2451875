import { expect } from 'vitest';
import { directStripe } from '../support/direct-stripe.js';
import { startInstallation } from '../support/installation.js';
import { Office } from './office.js';

export const GOOD = 'pm_card_visa';
export const NO_FUNDS = 'pm_card_chargeDeclinedInsufficientFunds';
export const STOLEN = 'pm_card_chargeDeclinedStolenCard';
export const DEBIT = 'pm_usBankAccount_success';

export const NOVEMBER = { period: '2026-11' };
export const DECEMBER = { period: '2026-12' };

/** A row of an export, with its amount in dollars. */
export const invoice = (customer, amount, reference, more = {}) => ({
  customer,
  amount: amount.toFixed(2),
  currency: 'usd',
  ...(reference && { reference }),
  status: 'open',
  ...more,
});

/** A business on the first of November. `methods` is by customer id. */
export async function startBusiness(methods) {
  const customers = Object.entries(methods).map(([id, paymentMethod]) => ({ id, paymentMethod }));
  return rigOf(await startInstallation({ customers, at: '2026-11-01T09:00:00Z' }));
}

function rigOf(installation) {
  const { stripe, clock, account } = installation;
  const office = new Office(installation.environment);
  const outside = directStripe(installation);

  const rig = {
    ...installation,
    office,
    outside,
    /** Another installation on the same Stripe account, or this one after its ledger is lost. */
    another: async () => rigOf(await startInstallation({ account })),

    async bill(rows, options = NOVEMBER) {
      const plan = await office.approve(rows, options);
      await installation.work();
      return plan;
    },
    /** What a hurried operator does about holds. */
    async releaseAll(run = NOVEMBER) {
      await office.release(run, 'all');
      await installation.work();
    },
    async skipTo(day) {
      await clock.moveTo(`${day}T09:00:00Z`);
      await installation.catchUp();
    },
    /** The customer pays by a link, or another biller collects, with a PaymentIntent. */
    payOutside: (customer, amount, more) =>
      outside.paymentIntents.create({
        customer,
        amount: amount * 100,
        currency: 'usd',
        payment_method: GOOD,
        confirm: true,
        off_session: true,
        ...more,
      }),

    /** By the simulator's books: what each customer has paid and not had back, in major units. */
    async out(currency = 'usd') {
      const minor = {};
      for (const payment of await stripe.payments()) {
        if (payment.currency !== currency) continue;
        minor[payment.customer] ??= 0;
        minor[payment.customer] += payment.amount - payment.amountRefunded;
      }
      const paid = Object.entries(minor).filter(([, sum]) => sum !== 0);
      return Object.fromEntries(paid.map(([customer, sum]) => [customer, sum / 100]));
    },
    expectOut: async (expected, currency) => expect(await rig.out(currency)).toEqual(expected),
  };
  return rig;
}
