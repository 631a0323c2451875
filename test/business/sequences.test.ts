// Ways in which a debt could be paid twice. Each must end with the customer out what they owe.
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../core/index.js';
import { planLines } from '../../scripts/output/plan.js';
import { STRIPE_KEY } from '../support/services.js';
import {
  DEBIT,
  DECEMBER,
  GOOD,
  NOVEMBER,
  NO_FUNDS,
  STOLEN,
  invoice,
  startBusiness,
} from './rig.js';

const ISSUED = { issue_date: '2026-10-31' };
const ISSUED_LATER = { issue_date: '2026-11-30' };
/** Without an issue date, a known reference may be the same debt or a new one. */
const EXPORTS = [
  ['with issue dates', ISSUED, ISSUED_LATER],
  ['without issue dates', {}, {}],
];
/** December's own invoices, which must be collected whatever else the export lists. */
const december = (dates) => [
  invoice('cus_a', 31, 'DEC-A', dates),
  invoice('cus_b', 32, 'DEC-B', dates),
];

describe('a declined invoice that a fresh export has settled', () => {
  test.each([
    ['paid', 'A'],
    ['void', 'A'],
    ['written off', 'A'],
    ['paid', undefined],
  ])('is not retried: %s, with the reference %s', async (status, reference) => {
    const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: NO_FUNDS });
    const other = invoice('cus_b', 20, reference && 'B');
    await rig.bill([invoice('cus_a', 100, reference), other]);

    await rig.bill([invoice('cus_a', 100, reference, { status }), other]);
    for (const customer of ['cus_a', 'cus_b']) await rig.stripe.setBehaviour(customer, GOOD);
    await rig.passDays(2);

    await rig.expectOut({ cus_b: 20 });
  });

  test("leaves the bill's other invoice to be collected", async () => {
    const rig = await startBusiness({ cus_a: NO_FUNDS });
    await rig.bill([invoice('cus_a', 100, 'A'), invoice('cus_a', 30, 'B')]);

    await rig.bill([invoice('cus_a', 100, 'A', { status: 'paid' }), invoice('cus_a', 30, 'B')]);
    await rig.stripe.setBehaviour('cus_a', GOOD);
    await rig.passDays(4);

    await rig.expectOut({ cus_a: 30 });
  });

  test("is not retried when the export is the next month's", async () => {
    const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD });
    await rig.skipTo('2026-11-30');
    await rig.bill([invoice('cus_a', 100, 'A', ISSUED)]);

    const paid = invoice('cus_a', 100, 'A', { ...ISSUED, status: 'paid' });
    await rig.bill([paid, ...december(ISSUED_LATER)], DECEMBER);
    await rig.stripe.setBehaviour('cus_a', GOOD);
    await rig.passDays(2);

    await rig.expectOut({ cus_a: 31, cus_b: 32 });
  });
});

describe('a declined customer who pays by another link', () => {
  test.each([
    ['saves that card', STOLEN, (rig) => rig.stripe.setDefaultPaymentMethod('cus_a', GOOD)],
    ['has funds at the next retry', NO_FUNDS, (rig) => rig.stripe.setBehaviour('cus_a', GOOD)],
    [
      'is retried by the operator',
      NO_FUNDS,
      async (rig) => {
        await rig.stripe.setBehaviour('cus_a', GOOD);
        await rig.office.retry(NOVEMBER, ['cus_a']);
        await rig.work();
      },
    ],
  ])('and %s is not charged again', async (_, method, then) => {
    const rig = await startBusiness({ cus_a: method });
    await rig.bill([invoice('cus_a', 100, 'A')]);

    await rig.payOutside('cus_a', 100);
    await then(rig);
    await rig.passDays(2);

    await rig.expectOut({ cus_a: 100 });
    expect((await rig.office.status(NOVEMBER)).counts).toEqual({ held: 1 });
  });

  test('for one invoice of two is charged the other, once the operator has said which', async () => {
    const rig = await startBusiness({ cus_a: STOLEN });
    await rig.bill([invoice('cus_a', 100, 'INV-1'), invoice('cus_a', 30, 'INV-2')]);
    await rig.payOutside('cus_a', 100);
    await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);
    await rig.passDays(1);
    expect((await rig.out()).cus_a).toBeLessThanOrEqual(130);

    await rig.office.skip(NOVEMBER, ['INV-1']);
    await rig.work();
    await rig.releaseAll();

    await rig.expectOut({ cus_a: 130 });
  });
});

describe('a debt that the old biller collected', () => {
  const other = invoice('cus_b', 20, 'INV-9');

  test('with a charge that has no PaymentIntent is not collected again', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.outside.charges.create({ customer: 'cus_a', amount: 10_000, currency: 'usd' });

    await rig.bill([invoice('cus_a', 100, 'INV-1'), other]);

    await rig.expectOut({ cus_a: 100, cus_b: 20 });
  });

  test.each([
    ['description', (reference) => ({ description: `Payment for invoice ${reference}` })],
    ['metadata', (reference) => ({ metadata: { invoice: reference } })],
  ])('one invoice at a time, named in the %s, is not collected again', async (_, naming) => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.payOutside('cus_a', 100, naming('INV-1'));
    await rig.payOutside('cus_a', 30, naming('INV-2'));

    const owed = [invoice('cus_a', 100, 'INV-1'), invoice('cus_a', 30, 'INV-2')];
    await rig.bill([...owed, invoice('cus_a', 7, 'INV-3'), other]);

    await rig.expectOut({ cus_a: 137, cus_b: 20 });
  });

  test.each(['the next plan', 'the approval'])(
    'with a PaymentIntent that succeeded only before %s is not collected again',
    async (moment) => {
      const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
      const rows = [invoice('cus_a', 100, 'INV-1'), other];
      const unpaid = await rig.payOutside('cus_a', 100, { confirm: false, off_session: undefined });
      // A later payment takes the search past the unpaid one.
      await rig.clock.advance(3_600_000);
      await rig.payOutside('cus_b', 5);
      const plan = await rig.office.plan(rows, NOVEMBER);
      await rig.clock.advance(3_600_000);
      await rig.outside.paymentIntents.confirm(unpaid.id, { off_session: true });

      if (moment === 'the approval') await rig.office.start(plan).catch(refused);
      await rig.work();
      await rig.bill(rows);

      await rig.expectOut({ cus_a: 100, cus_b: 25 });
    },
  );
});

describe.each(EXPORTS)("next month's export, %s, still lists an invoice", (_, dates, later) => {
  async function billDecember(rig, amount) {
    await rig.skipTo('2026-12-01');
    await rig.bill([invoice('cus_a', amount, 'INV-1', dates), ...december(later)], DECEMBER);
  }

  test('that was skipped as paid by transfer', async () => {
    const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD });
    await rig.bill([invoice('cus_a', 100, 'INV-1', dates)]);
    await rig.office.skip(NOVEMBER, ['cus_a'], { reason: 'paid by transfer' });
    await rig.work();
    await rig.stripe.setBehaviour('cus_a', GOOD);

    await billDecember(rig, 100);
    await rig.releaseAll(DECEMBER);

    await rig.expectOut({ cus_a: 31, cus_b: 32 });
  });

  test('that was refunded, and only `reopen` collects it again', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.bill([invoice('cus_a', 100, 'INV-1', dates)]);
    await rig.office.refund(NOVEMBER, ['cus_a']);
    await rig.passDays(1);

    await billDecember(rig, 100);
    await rig.releaseAll(DECEMBER);
    await rig.expectOut({ cus_a: 31, cus_b: 32 });

    await rig.office.reopen(['INV-1']);
    await rig.work();
    await rig.expectOut({ cus_a: 131, cus_b: 32 });
  });

  test('that was paid and then lowered', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.bill([invoice('cus_a', 100, 'INV-1', dates)]);
    await rig.bill([invoice('cus_a', 80, 'INV-1', dates)]);

    await billDecember(rig, 80);
    await rig.releaseAll(DECEMBER);

    await rig.expectOut({ cus_a: 131, cus_b: 32 });
  });

  test('that is still being retried, and the operator releases all that is held', async () => {
    const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD });
    await rig.skipTo('2026-11-28');
    await rig.bill([invoice('cus_a', 100, 'INV-1', dates)]);

    await billDecember(rig, 100);
    await rig.stripe.setBehaviour('cus_a', GOOD);
    await rig.releaseAll(DECEMBER);
    await rig.passDays(5);

    await rig.expectOut({ cus_a: 131, cus_b: 32 });
  });
});

test.each(['INV-1', undefined])(
  'a skipped row that matched nobody stays skipped once the e-mail is fixed (reference %s)',
  async (reference) => {
    const rig = await startBusiness({});
    await rig.stripe.addCustomers([
      { id: 'cus_a', email: 'typo@example.com' },
      { id: 'cus_b', email: 'b@example.com' },
    ]);
    const rows = [
      invoice('a@example.com', 100, reference),
      invoice('b@example.com', 20, reference && 'INV-2'),
    ];
    await rig.bill(rows);
    await rig.office.skip(NOVEMBER, ['a@example.com'], { reason: 'paid by transfer' });

    await rig.outside.customers.update('cus_a', { email: 'a@example.com' });
    await rig.bill(rows);

    await rig.expectOut({ cus_b: 20 });
  },
);

describe.each([
  ['with references', (index) => `INV-${index}`],
  ['without references', () => undefined],
])('a paid file %s, run again with a few amounts changed,', (_, referenceOf) => {
  const customers = Array.from({ length: 12 }, (_, index) => `cus_${index}`);
  const file = (rise) =>
    customers.map((id, index) => invoice(id, 50 + (index < 2 ? rise : 0), referenceOf(index)));

  test.each([
    ['series', { ...NOVEMBER, series: 'montly' }],
    ['year', { period: '2025-11' }],
  ])('is refused under a mistyped %s', async (_, mistyped) => {
    const rig = await startBusiness(Object.fromEntries(customers.map((id) => [id, GOOD])));
    await rig.bill(file(0));

    const outcome = await rig.bill(file(5), mistyped).catch(refused);

    await rig.expectOut(Object.fromEntries(customers.map((id) => [id, 50])));
    expect(outcome).toBeInstanceOf(Refusal);
  });
});

describe('two installations on one account', () => {
  test('that bill at once, with some amounts differing, collect each invoice once', async () => {
    const one = await startBusiness({ cus_a: GOOD, cus_b: GOOD, cus_c: GOOD });
    const two = await one.another();
    const file = (amount) => [
      invoice('cus_a', amount, 'A'),
      invoice('cus_b', 20, 'B'),
      invoice('cus_c', 30, 'C'),
    ];
    await one.office.approve(file(100), NOVEMBER);
    await two.office.approve(file(110), NOVEMBER);

    // The first one's answer is held back, so that the second starts before anything is paid.
    const operation = 'payment_intents.create';
    await one.stripe.addFault({ kind: 'hold', operation, customer: 'cus_a' });
    const working = one.work();
    await one.held();
    await two.work();
    await one.stripe.releaseHeld();
    await working;
    await one.passDays(1);
    await two.catchUp();

    await one.expectOut({ cus_a: expect.toBeOneOf([100, 110]), cus_b: 20, cus_c: 30 });
  });

  test('do not both release the same invoice', async () => {
    const one = await startBusiness({ cus_a: GOOD, cus_b: GOOD, cus_c: GOOD });
    const two = await one.another();
    const rows = [invoice('cus_a', 100, 'A'), invoice('cus_b', 20, 'B'), invoice('cus_c', 30, 'C')];
    await one.payOutside('cus_a', 100, { description: 'A deposit' });
    await one.bill(rows);
    await two.bill(rows);

    await one.releaseAll();
    // By now Stripe has forgotten the first one's idempotency keys.
    await one.passDays(2);
    await two.releaseAll();

    await one.expectOut({ cus_a: 200, cus_b: 20, cus_c: 30 });
  });

  test.each(EXPORTS)(
    'do not both collect an invoice that the next month lists again, %s',
    async (_, dates, later) => {
      const one = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
      await one.bill([invoice('cus_a', 100, 'INV-1', dates)]);
      await one.skipTo('2026-12-01');

      const two = await one.another();
      await two.bill([invoice('cus_a', 100, 'INV-1', dates), ...december(later)], DECEMBER);

      await one.expectOut({ cus_a: 131, cus_b: 32 });
    },
  );
});

test.each([
  ['the same month', NOVEMBER, '2026-11-05'],
  ['the next month', DECEMBER, '2026-12-01'],
])('a new ledger that bills %s knows what the lost one paid and skipped', async (_, run, day) => {
  const lost = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD, cus_c: GOOD });
  const rows = [invoice('cus_a', 100, 'A', ISSUED), invoice('cus_b', 20, 'B', ISSUED)];
  await lost.bill(rows);
  await lost.office.skip(NOVEMBER, ['cus_a'], { reason: 'paid by transfer' });
  await lost.work();
  await lost.stripe.setBehaviour('cus_a', GOOD);

  const fresh = await lost.another();
  await fresh.skipTo(day);
  const added = ['C', 'D', 'E'].map((reference) => invoice('cus_c', 10, reference, ISSUED));
  await fresh.bill([...rows, ...added], run);

  await fresh.expectOut({ cus_b: 20, cus_c: 30 });
});

describe('a debt that Stripe Billing is collecting', () => {
  const rows = [invoice('cus_a', 100, 'EX-1'), invoice('cus_b', 20, 'EX-2')];
  const customer = 'cus_a';

  test.each([
    [
      'an open invoice',
      (stripe) => stripe.putInvoice({ customer, number: 'EX-1', totalMinor: 10_000 }),
    ],
    [
      'a live subscription',
      (stripe) => stripe.putSubscription({ customer, items: [{ unitAmountMinor: 10_000 }] }),
    ],
  ])('as %s is held', async (_, arrange) => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await arrange(rig.stripe);

    await rig.bill(rows);

    await rig.expectOut({ cus_b: 20 });
    expect((await rig.office.status(NOVEMBER)).counts).toEqual({ held: 1, paid: 1 });
  });

  test('may be met by a credit balance, which the plan mentions', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.stripe.setBalance(customer, -1234);

    const plan = await rig.office.plan(rows, NOVEMBER);

    expect(planLines(plan).join(' ')).toMatch(/credit balance/i);
  });

  test('cannot be seen by every key, which is a warning and no halt', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.stripe.setKey(STRIPE_KEY, { denied: ['invoices', 'subscriptions'] });

    const plan = await rig.bill(rows);

    await rig.expectOut({ cus_a: 100, cus_b: 20 });
    expect(planLines(plan).join(' ')).toMatch(/subscriptions/i);
  });
});

test('a skipped debit that succeeds after all is put to the operator, who can refund it', async () => {
  const rig = await startBusiness({ cus_a: DEBIT });
  await rig.bill([invoice('cus_a', 100, 'A')]);
  await rig.office.skip(NOVEMBER, ['cus_a'], { reason: 'paid by transfer' });

  await rig.passDays(5);
  expect(await rig.office.status(NOVEMBER)).toMatchObject({ personNeeded: true, stall: null });

  await rig.office.refund(NOVEMBER, ['cus_a']);
  await rig.passDays(2);
  await rig.expectOut({});
  expect(await rig.office.status(NOVEMBER)).toMatchObject({ personNeeded: false });
});

function refused(error) {
  if (error instanceof Refusal) return error;
  throw error;
}
