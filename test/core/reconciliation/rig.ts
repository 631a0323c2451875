import { billSteps } from '../../../core/collection/steps.js';
import { matchEarlierPayments } from '../../../core/runs/prepare.js';
import { reconcile, release, previewRelease, skip } from '../../../core/index.js';
import { directStripe } from '../../support/direct-stripe.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';
import { row, seeds } from '../collection/rig.js';

export const invoice = (customer, reference, amount = 1000) => row(customer, amount, { reference });

/** A ledger on a new Stripe account with these customers' methods, or on another ledger's account. */
export async function startLedger(methods, account, at) {
  const ledger = await startInstallation({ account, at, customers: seeds(methods) });
  const { environment, stripe } = ledger;
  const outside = directStripe(ledger);
  return {
    ...ledger,
    outside,
    another: () => startLedger({}, ledger.account),
    steps: billSteps(ledger.workerContext),
    /** Searches Stripe, as a run does before it charges. */
    prepare: (name = RUN) => matchEarlierPayments(ledger.workerContext, name),
    approve: (rows, name = RUN) =>
      ledger.start(rows, { ...name, batched: true, allowDeclines: true }),
    /** Pays through the legacy API, which makes no PaymentIntent. */
    charge: (customer, amount, more) =>
      outside.charges.create({ customer, amount, currency: 'usd', ...more }),
    /** By the simulator's books: what the customer has paid, oldest first. */
    paidBy: async (customer) => (await stripe.payments({ customer })).map(({ amount }) => amount),
    async stateOf(customer, name) {
      const { status, reasonCode } = await ledger.bill(customer, name);
      return status === 'held' ? `held: ${reasonCode}` : status;
    },
    async release(name = RUN) {
      await release(await previewRelease(name, 'all', { environment }), { environment, waitMs: 0 });
      await ledger.work();
    },
    async skip(named) {
      await skip(RUN, [named], { reason: 'paid by transfer', environment, waitMs: 0 });
      await ledger.work();
    },
    async differences(options, name = RUN) {
      const { differences } = await reconcile(name, { environment, ...options });
      return differences.map(({ customer, kind, detail }) => `${customer} ${kind}: ${detail}`);
    },
    otherPayments: async () =>
      (await ledger.query('SELECT payment FROM billonce.other_payments ORDER BY customer')).map(
        ({ payment }) => payment,
      ),
  };
}
