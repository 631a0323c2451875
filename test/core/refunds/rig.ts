import { expect } from 'vitest';
import { previewRefunds } from '../../../core/refunds/preview.js';
import { approvedScopes, startRefunds } from '../../../core/refunds/refund.js';
import { reportRefunds, waitForRefunds } from '../../../core/refunds/report.js';
import { requireRun } from '../../../core/runs/run-status.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

export const PAST_EVERY_KEY = 3 * 86_400;
export const BY = { actor: 'test' };

/** An installation with a customer for each of these test methods; cus_N is billed 1000 + N. */
export async function startRefunding(methods, { env, ...options } = {}) {
  const billing = await startBilling({
    customers: methods.map((paymentMethod, index) => ({ id: `cus_${index}`, paymentMethod })),
    env: { BILLONCE_SETTLE_WAIT: '0.3s', BILLONCE_PARTIAL_REFUND_WAIT: '1s', ...env },
    ...options,
  });
  const { connections, database, stripe } = billing;

  const rig = {
    ...billing,
    rows: billsFor(methods.length),

    async charge() {
      return billing.run(rig.rows, { batched: true, allowDeclines: true });
    },
    async ask(customers = [], partial = {}) {
      const request = { ...RUN, customers, ...partial };
      const preview = await previewRefunds(await connections.context(), request);
      await startRefunds(connections, preview, BY);
      return preview;
    },
    /** As `billonce refund --yes`. */
    async refund(customers, partial) {
      const scopes = await approvedScopes(database, await rig.ask(customers, partial));
      await waitForRefunds(connections, scopes);
      return reportRefunds(database, RUN, scopes);
    },
    async report() {
      const run = await requireRun(database, RUN);
      return reportRefunds(database, RUN, [{ run, keys: null, part: null }]);
    },
    /** Waits until the period's refunds have exactly these statuses. */
    reach: (counts) =>
      waitUntil(
        async () => {
          const report = await rig.report();
          return sorted(report.counts) === sorted(counts) && report;
        },
        `refunds are ${sorted(counts)}`,
      ),
    refundWorkflow: () => billing.workflow(RUN, 'refunds'),
    /** By the simulator's books: these refunds, as `cus_0 1000`, were made and have not failed. */
    async expectRefunded(...expected) {
      const live = (await stripe.refunds()).filter(({ status }) => status !== 'failed');
      expect(live.map((r) => `${r.customer} ${r.amount}`).sort()).toEqual(expected.sort());
    },
    fault: (kind, customer, times) =>
      stripe.addFault({ kind, customer, times, operation: 'refunds.create' }),
  };
  return rig;
}

export const cards = (count) => Array(count).fill('pm_card_visa');

const sorted = (counts) => JSON.stringify(Object.entries(counts).sort());
