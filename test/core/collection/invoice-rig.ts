import * as billonce from '../../../core/index.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';
import { row, seeds } from './rig.js';

const monthAfter = new Date(`${RUN.period}-01`);
monthAfter.setUTCMonth(monthAfter.getUTCMonth() + 1);
export const NEXT_RUN = { ...RUN, period: monthAfter.toISOString().slice(0, 7) };

export const invoice = (reference, amount, customer = 'cus_a', more = {}) =>
  row(customer, amount, { reference, ...more });

/** An installation that is worked through the library. `methods` is by customer id. */
export async function startInvoicing(methods) {
  const installation = await startInstallation({ customers: seeds(methods) });
  const { environment, stripe } = installation;
  const worked = async (calling) => {
    const result = await calling;
    await installation.work();
    return result;
  };
  const sorted = (list) => list.map(({ amount }) => amount).sort((a, b) => a - b);

  return {
    ...installation,
    run: (rows, name = RUN) =>
      worked(installation.start(rows, { ...name, batched: true, allowDeclines: true })),
    skip: (names, options = {}) =>
      worked(billonce.skip(RUN, names, { reason: 'waived', waitMs: 0, environment, ...options })),
    retry: (names) => worked(billonce.retry(RUN, names, { waitMs: 0, environment })),
    previewRelease: (names) => billonce.previewRelease(RUN, names, { environment }),
    release: (preview) => worked(billonce.release(preview, { waitMs: 0, environment })),
    previewRefund: (names, options) =>
      billonce.previewRefund(RUN, names, { environment, ...options }),
    async refund(names, options) {
      const preview = await billonce.previewRefund(RUN, names, { environment, ...options });
      await worked(billonce.refund(preview, { environment }));
      return preview;
    },
    /** Makes the bills look as 0.1.0 stored them. */
    forgetAllocations: () =>
      installation.query(`UPDATE billonce.bills SET details = details - 'invoices'`),
    /** Each bill, as `INV-1+INV-2 paid 3000`. */
    async bills() {
      const rows = await installation.query(
        `SELECT details -> 'references' AS references, status, amount_minor FROM billonce.bills`,
      );
      return rows.map((b) => `${b.references?.join('+')} ${b.status} ${b.amount_minor}`).sort();
    },
    /** Amounts, by the simulator's books. */
    paid: async () => sorted(await stripe.payments()),
    refunded: async () => sorted(await stripe.refunds()),
  };
}
