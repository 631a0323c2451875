import { expect, test } from 'vitest';
import { copyNewTransactions, readQueued } from '../../../core/accounting/copy-transactions.js';
import { books, exportBooks } from '../../../core/index.js';
import { DAY_MS } from '../../support/clock.js';
import { startInstallation } from '../../support/installation.js';
import { keepListsWhole } from '../../support/lists.js';
import { STRIPE_KEY } from '../../support/services.js';
import { waitUntil } from '../../support/wait.js';

const HOUR_MS = DAY_MS / 24;
const JUNE = { from: '2027-06-01', to: '2027-06-30', timeZone: 'UTC' };

async function startBooks(customers = 0) {
  const rig = await startInstallation({ at: '2027-06-10T12:00:00Z', customers });
  const { environment, stripe } = rig;
  return {
    ...rig,
    books: (options = {}) => books({ ...JUNE, environment, ...options }),
    async payments() {
      let text = '';
      const read = async (pieces) => {
        for await (const piece of pieces) text += piece;
      };
      await exportBooks(read, { format: 'json', ...JUNE, environment, refresh: false });
      return JSON.parse(text).payments;
    },
    closing: async () => (await stripe.statement()).usd.closing,
    listReads: async () => (await stripe.stats()).requestsByOperation['balance_transactions.list'],
  };
}

test('each payment has its invoices, fee and payout, and all else has a line of its own', async () => {
  const rig = await startBooks([
    { id: 'cus_0', paymentMethod: 'pm_card_visa' },
    { id: 'cus_1', paymentMethod: 'pm_card_visa' },
  ]);
  const { stripe, clock } = rig;
  const conversions = { jpy: { to: 'usd', rate: 0.64 } };
  await stripe.configure({ pricing: { taxBasisPoints: 2000, conversions } });
  await rig.start([
    { customer: 'cus_0', amount_minor: '6000', currency: 'usd', reference: 'INV-1' },
    { customer: 'cus_0', amount_minor: '4000', currency: 'usd', reference: 'INV-2' },
    { customer: 'cus_1', amount_minor: '5000', currency: 'jpy', reference: 'INV-3' },
  ]);
  await rig.work();
  await stripe.chargeElsewhere({ amountMinor: 2000 });
  await stripe.addActivity({ amountMinor: -150 });
  await stripe.addActivity({ amountMinor: 700, type: 'topup', category: 'constructor' });
  await stripe.addActivity({ amountMinor: 900, category: 'reserve', balanceType: 'risk_reserved' });
  await clock.advance(3 * DAY_MS);
  const [payout] = await stripe.payOut();

  const early = await rig.books();
  expect(early.payouts).toMatchObject([{ id: payout, proof: 'unchecked', contents: null }]);
  expect(early.balances.usd.inTransit).toBe(early.payouts[0].amountMinor);
  await clock.advance(3 * DAY_MS);
  const { totals, balances, lines, otherBalances, payouts, differences } = await rig.books();

  const usd = { gross: 15_200, fees: 788, taxOnFees: 107, refunds: 0, disputes: 0, other: 700 };
  expect(totals).toEqual({ usd: { ...usd, net: 15_112, payouts: 15_112 } });
  expect(totals).toEqual(early.totals);
  expect(balances.usd).toMatchObject({ closing: 0, stripeClosing: 0, proof: 'ties', inTransit: 0 });
  expect(lines.map((line) => [line.category, line.origin, line.amountMinor, line.rate])).toEqual([
    ['charge', 'billonce', 10_000, null],
    ['charge', 'billonce', 3200, 0.0064],
    ['charge', 'other', 2000, null],
    ['fee', 'account', -150, null],
    ['payout', 'account', -15_112, null],
    ['constructor', 'account', 700, null],
  ]);
  expect(otherBalances).toMatchObject([{ balanceType: 'risk_reserved', amountMinor: 900 }]);
  expect(payouts).toMatchObject([{ status: 'paid', proof: 'ties', contents: 5 }]);
  expect(differences).toEqual([]);

  const payments = await rig.payments();
  expect(payments.find(({ customer }) => customer === 'cus_0')).toMatchObject({
    invoices: [
      { reference: 'INV-1', amountMinor: 6000 },
      { reference: 'INV-2', amountMinor: 4000 },
    ],
    feeMinor: 384,
    payout,
  });
  expect(payments.find(({ customer }) => customer === 'cus_1')).toMatchObject({
    billed: { amountMinor: 5000, currency: 'jpy' },
    rate: 0.0064,
  });
});

test('a payment that Stripe has yet to book is shown so, and found however late it comes', async () => {
  const rig = await startBooks(1);
  await rig.stripe.configure({ lateSeconds: 10 * 86_400 });
  await rig.start([{ customer: 'cus_0', amount_minor: '1000', currency: 'usd' }]);
  await rig.work();
  await rig.clock.advance(9 * DAY_MS);
  const early = await rig.books();
  expect(early.awaited).toEqual([{ currency: 'usd', count: 1, amountMinor: 1000 }]);

  await rig.clock.advance(2 * DAY_MS);
  const late = await rig.books();
  expect(late).toMatchObject({ awaited: [], differences: [], totals: { usd: { gross: 1000 } } });
});

test('late transactions that cancel out, so that the balance hides them, are found too', async () => {
  const rig = await startBooks();
  await rig.stripe.configure({ lateSeconds: 3600 });
  await rig.stripe.addActivity({ amountMinor: -500, category: 'refund' });
  await rig.stripe.addActivity({ amountMinor: 500, category: 'refund_failure' });
  await rig.clock.advance(HOUR_MS / 2);
  expect((await rig.books()).lines).toEqual([]);
  await rig.clock.advance(2 * HOUR_MS);
  expect((await rig.books()).lines).toHaveLength(2);
});

test('an interrupted copy goes on where it stopped, and a finished one is not read again', async () => {
  keepListsWhole();
  const rig = await startBooks();
  const { stripe } = rig;
  await stripe.chargeElsewhere({ amountMinor: 1000, count: 450 });
  await rig.clock.advance(8 * DAY_MS);
  const hold = { kind: 'hold_reply', operation: 'balance_transactions.list' };
  await stripe.addFault(hold);
  const interrupted = rig.books().catch((error) => error);
  await rig.held();
  await stripe.setKey(STRIPE_KEY, { denied: ['balance_transactions'] });
  await stripe.releaseHeld();
  expect(await interrupted).toMatchObject({
    code: 'stripe_key_rejected',
    message: expect.stringContaining('may read the balance'),
  });
  expect(await rig.books({ refresh: false })).toMatchObject({
    copy: { copiedAt: null, isComplete: false },
    balances: { usd: { proof: 'unchecked', stripeClosing: null } },
  });

  await stripe.setKey(STRIPE_KEY, {});
  const before = await rig.listReads();
  expect((await rig.books()).totals.usd.gross).toBe(450_000);
  // Four pages were left. Each copy also asks what is new, and what has come of age.
  expect((await rig.listReads()) - before).toBe(4 + 3);
  await rig.books();
  expect((await rig.listReads()) - before).toBe(4 + 3 + 3);
});

test('a slow copy reads side by side, and an interruption leaves no gap', async () => {
  const rig = await startBooks();
  const { stripe, clock } = rig;
  for (let day = 0; day < 12; day++) {
    await stripe.chargeElsewhere({ amountMinor: 1000, count: 130 });
    await clock.advance(DAY_MS);
    await stripe.payOut();
  }
  await stripe.configure({ latencyMs: { min: 400, max: 400 } });
  const { database, gateway } = await rig.connections.context();
  let pages = 0;
  const onPage = () => {
    if (++pages === 3) throw new Error('interrupted');
  };
  await expect(copyNewTransactions({ database, gateway, onPage })).rejects.toThrow('interrupted');
  const { rows } = await database.query('SELECT unread FROM billonce.balance_reads');
  expect(rows[0].unread.length).toBeGreaterThan(1);

  await stripe.configure({ latencyMs: { min: 0, max: 0 } });
  await readQueued({ database, gateway, onPage() {} });
  const copied = await database.query('SELECT FROM billonce.balance_transactions');
  expect(copied.rowCount).toBe((await stripe.transactions()).length);
  const { totals, payouts, differences } = await rig.books();

  expect(totals.usd.gross).toBe(1_560_000);
  expect(payouts.filter(({ proof }) => proof === 'ties').length).toBeGreaterThan(5);
  expect(differences).toEqual([]);
});

test('copies that run at once count each transaction once', async () => {
  const rig = await startBooks();
  await rig.stripe.chargeElsewhere({ amountMinor: 1000, count: 250 });
  for (const { balances } of await Promise.all([rig.books(), rig.books(), rig.books()])) {
    expect(balances.usd.closing).toBe(await rig.closing());
  }
});

test('a balance that keeps moving is unchecked, never different', async () => {
  const rig = await startBooks();
  const { stripe } = rig;
  await stripe.chargeElsewhere({ amountMinor: 1000 });
  await rig.books();
  await rig.clock.advance(1000);
  await stripe.addFault({ kind: 'hold_reply', operation: 'balance.retrieve', times: 10 });
  await stripe.addFault({ kind: 'hold_reply', operation: 'balance_transactions.list', times: 99 });
  let isDone = false;
  const reading = rig.books().finally(() => (isDone = true));
  // A payment arrives after each of Stripe's answers.
  await waitUntil(async () => {
    if ((await stripe.heldCount()) > 0) {
      await stripe.chargeElsewhere({ amountMinor: 1000 });
      await stripe.releaseHeld();
    }
    return isDone;
  });
  expect(await reading).toMatchObject({
    differences: [],
    balances: { usd: { proof: 'unchecked' } },
  });

  await stripe.clearFaults();
  const closing = await rig.closing();
  expect((await rig.books()).balances.usd).toMatchObject({ proof: 'ties', closing });
});

test('differences are named with exit 3, are not searched for twice, and clear', async () => {
  const rig = await startBooks();
  const { stripe, clock } = rig;
  await stripe.chargeElsewhere({ amountMinor: 1000, count: 150 });
  await clock.advance(8 * DAY_MS);
  const [payout] = await stripe.payOut();
  await stripe.dropFromPayout((await stripe.transactions())[0].id);
  await stripe.misstateBalance(-1);
  await clock.advance(2 * HOUR_MS);

  const { differences, balances } = await rig.books();
  expect(differences).toMatchObject([
    { kind: 'balance', currency: 'usd', differenceMinor: -1 },
    { kind: 'payout', payout, differenceMinor: 941 },
  ]);
  expect(balances.usd).toMatchObject({ closing: 0, stripeClosing: -1, proof: 'differs' });
  const { exitCode, stdout } = await rig.cli([
    'books',
    '--from',
    JUNE.from,
    '--to',
    JUNE.to,
    '--no-refresh',
  ]);
  expect(exitCode).toBe(3);
  expect(stdout).toContain(`Payout ${payout} of 2027-06-1`);
  expect(stdout).toContain('0.01 USD less than the sum of all its transactions');

  const before = await rig.listReads();
  expect((await rig.books()).differences).toHaveLength(2);
  expect((await rig.listReads()) - before).toBe(3 + 2);

  await stripe.misstateBalance(0);
  expect((await rig.books()).differences).toMatchObject([{ kind: 'payout' }]);
});

test("a failed debit stays billonce's after its PaymentIntent is cancelled", async () => {
  const rig = await startBooks([{ id: 'cus_0', paymentMethod: 'pm_usBankAccount_accountClosed' }]);
  await rig.start([{ customer: 'cus_0', amount_minor: '1000', currency: 'usd' }]);
  await rig.work();
  await rig.passDays(7);
  await rig.command('cancel');
  await rig.work();
  expect((await rig.bill('cus_0')).paymentIntent).toBeNull();

  const { lines, totals } = await rig.books();
  expect(lines.map(({ category, origin, count }) => [category, origin, count])).toEqual([
    ['charge', 'billonce', 1],
    ['charge_failure', 'billonce', 1],
  ]);
  expect(totals.usd).toMatchObject({ gross: 0, fees: 400, net: -400 });
});

test('a day is that of the time zone, to the quarter of an hour', async () => {
  const rig = await startBooks();
  await rig.clock.moveTo('2027-06-30T18:14:00Z');
  await rig.stripe.chargeElsewhere({ amountMinor: 1000 });
  await rig.clock.moveTo('2027-06-30T18:15:01Z');
  await rig.stripe.chargeElsewhere({ amountMinor: 2000 });
  const timeZone = 'Asia/Kathmandu';

  const lastMonth = await books({ environment: rig.environment, timeZone });
  expect(lastMonth).toMatchObject({ ...JUNE, timeZone, copy: { coversDates: true } });
  expect(lastMonth.balances.usd).toMatchObject({ opening: 0, closing: 941, pending: 941 });
  const july = await rig.books({ from: '2027-07-01', to: undefined, timeZone, refresh: false });
  expect(july).toMatchObject({ to: '2027-07-01', copy: { coversDates: false } });
  expect(july.balances.usd).toMatchObject({ opening: 941, closing: await rig.closing() });
});

test.each([
  [{ from: '2027-02-30' }, 'is not a date'],
  [{ to: '2027-06' }, 'is not a date'],
  [{ from: '2027-07-01' }, 'is after the last'],
  [{ timeZone: 'EST' }, 'is not a time zone'],
])('%j is refused', async (options, words) => {
  await expect(books({ ...JUNE, environment: {}, ...options })).rejects.toThrow(words);
});
