import { describe, expect, test } from 'vitest';
import { invoice, notCharged, refusal, row, startPlanning, stuck } from './rig.js';

const perInvoice = { options: { amountBelongsToInvoice: true } };

describe("a customer's rows", () => {
  test('become one charge that names every invoice, whatever their order', async () => {
    const rig = await startPlanning();
    const rows = [
      invoice('cus_0', '0.30', 'INV-2', { description: 'Seats', 'metadata.team': 'red' }),
      invoice('cus_1', '5.00', 'INV-3', { description: 'Seats' }),
      invoice('cus_0', '0.40', 'INV-1', { description: 'Support', 'metadata.team': 'blue' }),
    ];
    const [merged, single] = await rig.billsOf(await rig.plan(rows));
    expect(merged).toMatchObject({ amount_minor: 70, lines: [1, 3], status: 'pending' });
    expect(merged.details).toMatchObject({
      references: ['INV-1', 'INV-2'],
      invoices: [
        { reference: 'INV-1', amountMinor: 40, description: 'Support' },
        { reference: 'INV-2', amountMinor: 30, description: 'Seats' },
      ],
      description: 'Invoices INV-1, INV-2',
      metadata: { team: 'blue, red' },
    });
    expect(single.details).toMatchObject({ references: ['INV-3'], description: 'Seats' });

    await rig.approve(await rig.plan(rows));
    expect((await rig.plan(rows.toReversed())).effects).toEqual({ unchanged: 2 });
  });

  test('are split where Stripe has no room to list them, and cut short in the description', async () => {
    const rig = await startPlanning();
    const rows = Array.from({ length: 250 }, (_, n) =>
      invoice('cus_0', '1.00', `INVOICE-${1000 + n}`),
    );
    await rig.bill(rows);
    const [{ details }] = await rig.query(
      'SELECT details FROM billonce.bills WHERE amount_minor = 10000',
    );
    expect(details.references).toHaveLength(100);
    expect(details.description).toMatch(/^Invoices (INVOICE-\d{4}, )+INVOICE-\d{4} and more$/);
    expect(details.description.length).toBeLessThanOrEqual(1000);
    await rig.bill(rows.toReversed());
    expect(await rig.charged()).toEqual(['cus_0 10000 usd', 'cus_0 10000 usd', 'cus_0 5000 usd']);
  });

  test("an invoice's amount counts once where the column is known to be the invoice's", async () => {
    const rig = await startPlanning();
    const rows = [
      invoice('cus_0', '150.00', 'A'),
      invoice('cus_0', '20.00', 'B'),
      invoice('cus_0', '150.00', 'A'),
    ];
    await rig.bill(rows, { ...perInvoice, expectTotal: ['170.00'] });
    expect(await rig.charged()).toEqual(['cus_0 17000 usd']);
    expect(await refusal(rig.plan(rows))).toMatch(/lines 1 and 3: the invoice "A" .*--amount-per/);
  });

  test('what Stripe would not take in one charge is split or carried', async () => {
    const rig = await startPlanning();
    const plan = await rig.bill([
      row('cus_0', '10.00', { reference: '' }),
      row('cus_0', '10.00', { currency: 'eur' }),
      row('cus_1', '0.49'),
      invoice('cus_2', '600000.00', 'A'),
      invoice('cus_2', '600000.00', 'B'),
      row('cus_3', '0.50'),
      row('cus_3', '0.00', { currency: 'eur' }),
    ]);
    expect([stuck(plan), notCharged(plan)]).toEqual([{}, { below_minimum: [] }]);
    expect(plan.counts).toEqual({ cancelled: 1, pending: 5, skipped: 1 });
    expect(await rig.charged()).toEqual([
      'cus_0 1000 eur',
      'cus_0 1000 usd',
      'cus_2 60000000 usd',
      'cus_2 60000000 usd',
      'cus_3 50 usd',
    ]);
  });
});

describe('a refused source', () => {
  test('has every bad row and repeat named at once, in order, and Stripe is not asked', async () => {
    const rig = await startPlanning(10);
    const blank = { reference: '', payment_method: '', mandate: '', receipt_email: '' };
    const rows = [
      row('cus_0', '10.00', blank),
      row('cus_1', '2.675'),
      row('cus_0', '12.00'),
      row('cus_2', '10.00'),
      invoice('cus_2', '10.00', 'A'),
      invoice('cus_3', '10.00', 'B'),
      invoice('cus_4', '10.00', 'B'),
      invoice('cus_5', '10.00', 'C'),
      invoice('cus_5', '11.00', 'C'),
      invoice('cus_6', '10.00', 'D', { payment_method: 'pm_1' }),
      invoice('cus_6', '10.00', 'E', { payment_method: 'pm_2' }),
      invoice('cus_7', '10.00', 'F', { receipt_email: 'a@example.com' }),
      invoice('cus_7', '10.00', 'G', { receipt_email: 'b@example.com' }),
      invoice('cus_8', '10.00', 'H', { mandate: 'mandate_1' }),
      invoice('cus_8', '10.00', 'I', { mandate: 'mandate_2' }),
    ];
    expect((await refusal(rig.plan(rows, perInvoice))).split('\n')).toEqual(
      [
        /^The source has 8 problems/,
        /^lines 1 and 3: the customer "cus_0" is repeated/,
        /^line 2: .*fraction/,
        /^lines 4 and 5: the customer "cus_2" is repeated/,
        /^lines 6 and 7: the invoice "B" is billed to different customers/,
        /^lines 8 and 9: the invoice "C" is repeated with different amounts/,
        /^lines 10 and 11: .*different payment methods/,
        /^lines 12 and 13: .*different receipt e-mails/,
        /^lines 14 and 15: .*different mandates/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await rig.stored()).toEqual({});
    expect(await rig.stripe.requests({ operation: 'customers.list' })).toEqual([]);
  });

  test('has a bounded message, however much is wrong', async () => {
    const rig = await startPlanning();
    const pairs = Array.from({ length: 2400 }, (_, n) => row(`cus_${n >> 1}`, '1.00'));
    const lines = (await refusal(rig.plan(pairs))).split('\n');
    expect([lines.length, lines.at(-1)]).toEqual([1002, 'and 200 more problems']);

    const heap = Array.from({ length: 10_001 }, (_, n) => invoice('cus_0', '1.00', `I${n}`));
    expect(await refusal(rig.plan(heap))).toMatch(/10 and 9991 more: "cus_0" has over 10,000 rows/);
  });
});
