// Three months in which everything happens to a Stripe balance that can.
import { books, plan, previewRefund, refund, start } from '../../core/index.js';
import { DAY_MS } from '../support/clock.js';
import { directStripe } from '../support/direct-stripe.js';
import { startInstallation } from '../support/installation.js';

export const TIME_ZONE = 'America/New_York';
const HOUR_MS = 3_600_000;

/** The clocks go forward on 14 March. The offsets are written out, so no library is trusted. */
export const MONTHS = [
  month('2027-02', 28, '2027-02-01T00:00-05:00', '2027-03-01T00:00-05:00'),
  month('2027-03', 31, '2027-03-01T00:00-05:00', '2027-04-01T00:00-04:00'),
  month('2027-04', 30, '2027-04-01T00:00-04:00', '2027-05-01T00:00-04:00'),
];
export const QUARTER = { ...MONTHS[0], to: MONTHS[2].to, endMs: MONTHS[2].endMs };
export type Month = ReturnType<typeof month>;

function month(period: string, days: number, start: string, end: string) {
  const [from, to] = [`${period}-01`, `${period}-${days}`];
  return { period, from, to, startMs: Date.parse(start), endMs: Date.parse(end) };
}

/** Yen are converted to dollars. Euros and won settle as themselves. */
const CUSTOMERS = [
  { id: 'cus_card', currency: 'usd', owes: [125_000, 4999] },
  { id: 'cus_refunded', currency: 'usd', owes: [24_900] },
  { id: 'cus_closedCard', currency: 'usd', owes: [19_900], paymentMethod: 'pm_card_refundFail' },
  { id: 'cus_debit', currency: 'usd', owes: [80_000], paymentMethod: 'pm_usBankAccount_success' },
  { id: 'cus_bounces', currency: 'usd', owes: [31_000] },
  { id: 'cus_declined', currency: 'usd', owes: [7000], paymentMethod: 'pm_card_chargeDeclined' },
  { id: 'cus_yen', currency: 'jpy', owes: [55_001] },
  { id: 'cus_yenDisputes', currency: 'jpy', owes: [12_345] },
  { id: 'cus_euro', currency: 'eur', owes: [99_999] },
  { id: 'cus_sepa', currency: 'eur', owes: [15_000], paymentMethod: 'pm_sepaDebit_success_de' },
  { id: 'cus_won', currency: 'krw', owes: [1_234_567] },
  { id: 'cus_usage', currency: 'usd', owes: [] },
];

export async function openAccount() {
  const at = new Date(MONTHS[0].startMs - 9 * DAY_MS).toISOString();
  const rig = await startInstallation({ customers: CUSTOMERS, at });
  const { stripe, environment } = rig;
  await stripe.configure({ pricing: { taxBasisPoints: 2300 } });
  // The first month has an opening balance.
  await stripe.chargeElsewhere({ amountMinor: 50_000, count: 3 });

  return {
    ...rig,
    books: ({ from, to }: Month) => books({ from, to, timeZone: TIME_ZONE, environment }),
    statement: ({ startMs, endMs }: Month) =>
      stripe.statement({ from: startMs / 1000, to: endMs / 1000 }),
    async goTo(timeMs: number) {
      await rig.clock.moveTo(new Date(timeMs).toISOString());
      await rig.catchUp();
    },
    async bill(series: string, period: string, rows: object[]) {
      const { id } = await plan(rows, { series, period, environment });
      await start(id, { environment, allowDeclines: true });
      await rig.work();
    },
    async refund(period: string, customer: string, amount?: string) {
      const preview = await previewRefund({ period }, [customer], { amount, environment });
      await refund(preview, { environment });
      await rig.work();
    },
    async paymentOf(customer: string, period: string) {
      const paid = await stripe.payments({ customer });
      return paid[MONTHS.findIndex((each) => each.period === period)].paymentIntent;
    },
  };
}
export type Rig = Awaited<ReturnType<typeof openAccount>>;

export function invoicesOf(period: string) {
  return CUSTOMERS.flatMap(({ id, currency, owes }) =>
    owes.map((amountMinor, index) => ({
      customer: id,
      amount_minor: amountMinor + Number(period.slice(-2)),
      currency,
      reference: `${period}-${id.slice(4)}-${index}`,
    })),
  );
}

/** `afterEachStep` sees the account at every stage, with money still on its way. */
export async function playMonth(rig: Rig, month: Month, afterEachStep = async () => {}) {
  const { stripe } = rig;
  const { period, startMs, endMs } = month;
  const index = MONTHS.indexOf(month);
  const earlier = MONTHS[index - 1]?.period;
  const setYen = (rate: number) =>
    stripe.configure({ pricing: { conversions: { jpy: { to: 'usd', rate } } } });
  async function at(timeMs: number, step: () => Promise<unknown>) {
    await rig.goTo(timeMs);
    await step();
    await afterEachStep();
  }
  const onDay = (day: number, step: () => Promise<unknown>) =>
    at(startMs + (day - 0.5) * DAY_MS, step);
  async function late(lateMs: number, step: () => Promise<unknown>) {
    await stripe.configure({ lateSeconds: lateMs / 1000 });
    await step();
    await stripe.configure({ lateSeconds: 0 });
  }

  // Half an hour into the month. With winter's offset, April's would fall in March.
  await at(startMs + HOUR_MS / 2, async () => {
    await setYen(0.6437 + index / 100);
    await stripe.setDefaultPaymentMethod('cus_bounces', 'pm_usBankAccount_insufficientFunds');
    await rig.bill('monthly', period, invoicesOf(period));
  });
  await onDay(4, () => stripe.payOut());
  await onDay(6, async () => {
    await setYen(0.6611 + index / 100);
    await rig.refund(period, 'cus_refunded', '49.00');
    await rig.refund(period, 'cus_closedCard');
    await stripe.setDefaultPaymentMethod('cus_bounces', 'pm_card_visa');
    await stripe.dispute(await rig.paymentOf('cus_yenDisputes', period));
  });
  await onDay(9, async () => {
    await stripe.payOutManually(10_000);
    await late(3 * DAY_MS, () => stripe.chargeElsewhere({ amountMinor: 70_000, count: 2 }));
    await stripe.addActivity({ amountMinor: -1234, description: 'Radar' });
  });
  await onDay(10, async () => {
    if (earlier === undefined) return;
    await rig.refund(earlier, 'cus_yen', '5000');
    await rig.refund(earlier, 'cus_won', '100001');
    const payment_intent = await rig.paymentOf('cus_sepa', earlier);
    await directStripe(rig).refunds.create({ payment_intent, amount: 2500 });
    await stripe.dispute(await rig.paymentOf('cus_euro', earlier));
    await stripe.configure({ pricing: { returnsDisputeFee: index === 2 } });
    await stripe.closeDispute(await rig.paymentOf('cus_yenDisputes', earlier), 'won');
  });
  let payouts: string[];
  await onDay(15, async () => (payouts = await stripe.payOut()));
  await onDay(19, async () => {
    await stripe.failPayout(payouts[0]);
    if (earlier) await stripe.closeDispute(await rig.paymentOf('cus_euro', earlier), 'lost');
    const unknown = { type: 'adjustment', category: 'not_yet_invented' };
    await stripe.addActivity({ ...unknown, amountMinor: 777, feeMinor: 20, taxMinor: 5 });
    await stripe.addActivity({ ...unknown, amountMinor: 9000, balanceType: 'issuing' });
    const [{ id }] = (await directStripe(rig).charges.list({ limit: 100 })).data.filter(
      ({ customer }) => customer === null,
    );
    await directStripe(rig).refunds.create({ charge: id, amount: 600 });
  });
  // Half an hour before its end, which in UTC is next month. The payment appears only then.
  await at(endMs - HOUR_MS / 2, async () => {
    await stripe.payOut();
    const row = { customer: 'cus_usage', amount_minor: 4200 + index, currency: 'usd' };
    await late(HOUR_MS * 0.75, () => rig.bill('usage', period, [row]));
    await stripe.addActivity({ amountMinor: -50, description: 'Billing' });
  });
  await at(endMs + HOUR_MS / 3, async () => {});
}
