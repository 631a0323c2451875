import { plan, start } from '../../core/index.js';
import { openOutbox, sendWave } from '../../core/notifications/mail/sender.js';
import { RUN, logger } from '../support/services.js';
import { HOSTILE, startRig } from './rig.js';

export const RUN_PATH = `/runs/${RUN.series}/${RUN.period}`;

const named = (id, name, paymentMethod?) => ({
  id,
  name,
  email: `accounts@${id.slice(4)}.example`,
  paymentMethod,
});

const CUSTOMERS = [
  named('cus_alder', 'Alder Bakery'),
  named('cus_birch', 'Birch Dental', 'pm_card_visa_chargeDeclinedInsufficientFunds'),
  named('cus_cedar', 'Cedar Dental', 'pm_card_chargeDeclinedExpiredCard'),
  named('cus_elm', 'Elm Logistics'),
  named('cus_hostile', HOSTILE, null),
];

const row = (customer, amount_minor, reference, currency = 'usd') => ({
  customer,
  amount_minor,
  reference,
  currency,
});

/** Alder and Elm pay, Birch and Cedar are declined, one has no card, and one is not in Stripe. */
export const ROWS = [
  row('cus_alder', 12_000, 'INV-1'),
  row('cus_birch', 4_500, 'INV-2'),
  row('cus_birch', 3_000, 'INV-3', 'eur'),
  row('cus_cedar', 8_800, 'INV-4'),
  row('cus_elm', 25_000, 'INV-5'),
  row('cus_hostile', 1_900, HOSTILE.slice(0, -1)),
  row('cus_gone', 700, 'INV-7'),
];

/** A console whose run has had its first tries. `held` customers' bills wait for a release. */
export async function startRun({ held = [], env = {} } = {}) {
  const rig = await startRig({ customers: CUSTOMERS, env });
  const { environment, query } = rig;
  // The outbox tells only of what happens after it is first opened.
  const mailer = env.BILLONCE_SMTP_URL && (await openOutbox(rig.workerContext, logger));
  const { id } = await plan(ROWS, { period: RUN.period, environment, actor: 'maker@example.com' });
  await start(id, { environment, actor: 'checker@example.com' });
  await query(
    `UPDATE billonce.bills SET status = 'held', due_at = 'infinity', version = version + 1,
       reason = '{"code": "large_amount", "times": 12, "period": null}'
     WHERE customer = ANY ($1)`,
    held,
  );
  await rig.work();
  while (mailer && (await sendWave(rig.workerContext, mailer)).looks > 0);
  return {
    ...rig,
    async keyOf(reference) {
      const sql = `SELECT key FROM billonce.bills WHERE details -> 'references' ? $1`;
      return (await query(sql, reference))[0].key;
    },
    paid: async () =>
      (await rig.stripe.payments()).map(({ amount }) => amount).sort((a, b) => a - b),
    refunded: async () =>
      (await rig.stripe.refunds()).map(({ amount }) => amount).sort((a, b) => a - b),
  };
}
