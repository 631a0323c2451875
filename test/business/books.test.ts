import { execa } from 'execa';
import { expect, test } from 'vitest';
import type { Books } from '../../core/index.js';
import { DAY_MS } from '../support/clock.js';
import {
  MONTHS,
  type Month,
  QUARTER,
  type Rig,
  TIME_ZONE,
  invoicesOf,
  openAccount,
  playMonth,
} from './books-story.js';

const [FEBRUARY] = MONTHS;
const byId = (a: { id: string }, b: { id: string }) => a.id.localeCompare(b.id);

/** The figures that the simulator's own statement gives. */
async function trueFigures(rig: Rig, month: Month) {
  const [totals, balances] = [{}, {}];
  for (const [currency, statement] of Object.entries(await rig.statement(month))) {
    const { opening, closing, pending, categories } = statement;
    const sum = (field: string, names = Object.keys(categories)) =>
      names.reduce((total, name) => total + (categories[name]?.[field] ?? 0), 0);
    const taken = (...names: string[]) => 0 - sum('amount', names);
    const payouts = taken('payout', 'payout_reversal');
    totals[currency] = {
      gross: sum('amount', ['charge', 'charge_failure']),
      fees: sum('fee') + sum('tax') + taken('fee'),
      taxOnFees: sum('tax'),
      refunds: taken('refund', 'refund_failure'),
      disputes: taken('dispute', 'dispute_reversal'),
      other: sum('amount', ['not_yet_invented']),
      net: closing - opening + payouts,
      payouts,
    };
    balances[currency] = { opening, closing, stripeClosing: closing, pending, proof: 'ties' };
  }
  return { totals, balances };
}

async function expectToTie(rig: Rig, month: Month) {
  const books = await rig.books(month);
  const { totals, balances } = await trueFigures(rig, month);
  expect(books.differences).toEqual([]);
  expect(books.totals).toEqual(totals);
  expect(books.balances).toMatchObject(balances);
  return books;
}

function command(rig: Rig, { from, to }: Month, ...words: string[]) {
  return rig.cli(['books', '--from', from, '--to', to, '--time-zone', TIME_ZONE, ...words]);
}

/** Each payment has the invoices that were billed, and the simulator's fee and payout. */
async function expectEveryPayment(rig: Rig) {
  const { payments } = JSON.parse((await command(rig, QUARTER, '--json')).stdout);
  const charged = (await rig.stripe.transactions()).filter(
    ({ kind, created }) => kind.category === 'charge' && created * 1000 >= QUARTER.startMs,
  );
  expect(payments).toHaveLength(charged.length);
  for (const { id, source, amountMinor, currency, feeMinor, taxMinor, payout } of charged) {
    const expected = {
      charge: source,
      amountMinor,
      currency,
      feeMinor: feeMinor + taxMinor,
      payout,
    };
    expect(payments.find(({ transaction }) => transaction === id)).toMatchObject(expected);
  }
  for (const { period } of MONTHS) {
    for (const { customer, reference, amount_minor: amountMinor } of invoicesOf(period)) {
      const paying = payments.filter(({ invoices }) =>
        invoices.some((each) => each.reference === reference && each.amountMinor === amountMinor),
      );
      // A debit that bounces is a payment too, and the card that follows it another.
      const count = { cus_declined: 0, cus_bounces: 2 }[customer] ?? 1;
      expect(paying).toMatchObject(Array(count).fill({ customer, period }));
    }
  }
}

async function expectHledgerToAgree(rig: Rig, month: Month) {
  const { totals, balances } = await rig.books(month);
  const { stdout: input } = await command(rig, month, '--format', 'hledger');
  const { stdout } = await execa({ input })`hledger -f - balance --strict -O json`;
  const [rows] = JSON.parse(stdout);

  for (const [currency, own] of Object.entries(totals)) {
    const minorUnits = currency === 'krw' ? 1 : 100;
    const sum = (...accounts: string[]) =>
      rows
        .flatMap(([account, , , amounts]) => (accounts.includes(account) ? amounts : []))
        .filter(({ acommodity }) => acommodity === currency.toUpperCase())
        .reduce(
          (total, { aquantity }) => total + Math.round(aquantity.floatingPoint * minorUnits),
          0,
        );
    expect(sum('assets:stripe')).toBe(balances[currency].closing);
    expect(sum('equity:opening')).toBe(0 - balances[currency].opening);
    expect(sum('assets:bank')).toBe(own.payouts);
    expect(sum('expenses:stripe:fees')).toBe(own.fees - own.taxOnFees);
    expect(sum('expenses:stripe:tax')).toBe(own.taxOnFees);
    expect(sum('equity:suspense')).toBe(0 - own.other);
    expect(
      sum('assets:receivable', 'revenues:other', 'revenues:refunds', 'expenses:disputes'),
    ).toBe(own.refunds + own.disputes - own.gross);
  }
}

test('three months tie to the minor unit at every step, and a closed month never changes', async () => {
  const rig = await openAccount();
  const closed: Books[] = [];
  for (const month of MONTHS) {
    await playMonth(rig, month, async () => void (await expectToTie(rig, month)));
    closed.push(await rig.books(month));
  }
  await rig.goTo(QUARTER.endMs + 3 * DAY_MS);

  for (const [index, month] of MONTHS.entries()) {
    const { totals, lines } = await expectToTie(rig, month);
    expect(totals).toEqual(closed[index].totals);
    expect(lines).toEqual(closed[index].lines);
  }
  const { lines, payouts, otherBalances, totals } = await expectToTie(rig, QUARTER);
  expect(Object.keys(totals).sort()).toEqual(['eur', 'krw', 'usd']);
  expect(new Set(lines.map(({ category, origin }) => `${category} ${origin}`))).toEqual(
    new Set([
      ...[
        'charge',
        'charge_failure',
        'refund',
        'refund_failure',
        'dispute',
        'dispute_reversal',
      ].map((category) => `${category} billonce`),
      ...['charge', 'refund'].map((category) => `${category} other`),
      ...['fee', 'payout', 'payout_reversal', 'not_yet_invented'].map((name) => `${name} account`),
    ]),
  );
  expect(lines.find((line) => line.category === 'charge' && line.origin === 'other')).toMatchObject(
    {
      count: 6,
      amountMinor: 6 * 70_000,
    },
  );
  expect(lines.find((line) => line.category === 'charge' && line.billed)).toMatchObject({
    currency: 'usd',
    billed: { currency: 'jpy', amountMinor: 3 * (55_001 + 12_345) + 2 * (2 + 3 + 4) },
    rate: expect.closeTo(0.006537, 5),
  });
  expect(otherBalances).toMatchObject([{ balanceType: 'issuing', amountMinor: 3 * 9000 }]);
  expect(payouts.toSorted(byId)).toMatchObject(
    (await rig.stripe.payouts())
      .toSorted(byId)
      .map(({ id, amountMinor, currency, status, automatic }) => ({
        id,
        amountMinor,
        currency,
        status,
        proof: automatic ? 'ties' : 'not_itemised',
        contentsMinor: automatic ? amountMinor : null,
      })),
  );
  await expectEveryPayment(rig);
  await expectHledgerToAgree(rig, QUARTER);
  await expectHledgerToAgree(rig, MONTHS[1]);
});

test('what Stripe has not settled is shown as such', async () => {
  const rig = await openAccount();
  await rig.goTo(FEBRUARY.startMs + DAY_MS);
  const [payout] = await rig.stripe.payOut();
  await rig.stripe.configure({ lateSeconds: 3600 });
  await rig.bill('monthly', FEBRUARY.period, invoicesOf(FEBRUARY.period).slice(0, 2));

  const early = await expectToTie(rig, FEBRUARY);
  expect(early.awaited).toEqual([{ currency: 'usd', count: 1, amountMinor: 130_003 }]);
  expect(early.payouts).toMatchObject([{ id: payout, status: 'pending', proof: 'unchecked' }]);
  expect(early.balances.usd.inTransit).toBe(early.totals.usd.payouts);

  await rig.goTo(FEBRUARY.startMs + 2 * DAY_MS);
  const later = await expectToTie(rig, FEBRUARY);
  expect(later.awaited).toEqual([]);
  expect(later.payouts).toMatchObject([{ status: 'in_transit', proof: 'ties' }]);
  expect(later.balances.usd.pending).toBe(later.totals.usd.net);
});

test('a planted difference of one cent, or in a payout, is named with exit 3', async () => {
  const rig = await openAccount();
  await rig.goTo(FEBRUARY.startMs + DAY_MS);
  const fee = await rig.stripe.addActivity({ amountMinor: -321 });
  const [payout] = await rig.stripe.payOut();
  await rig.stripe.misstateBalance(1);

  const balance = await command(rig, FEBRUARY, '--json');
  expect(balance.exitCode).toBe(3);
  expect(JSON.parse(balance.stdout).differences).toMatchObject([
    { kind: 'balance', currency: 'usd', differenceMinor: 1 },
  ]);

  await rig.stripe.misstateBalance(0);
  expect((await command(rig, FEBRUARY)).exitCode).toBe(0);

  await rig.stripe.dropFromPayout(fee);
  await rig.goTo(FEBRUARY.startMs + 2 * DAY_MS);
  const contents = await command(rig, FEBRUARY);
  expect(contents.exitCode).toBe(3);
  expect(contents.stdout).toMatch(new RegExp(`${payout}.*3\\.21`));
});
