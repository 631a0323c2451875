import { describe, expect, test } from 'vitest';
import { previewRefund, reconcile, refund, report, signal, skip } from '../../../core/index.js';
import { EXPIRED, FEBRUARY, JANUARY, invoice, row, startLedger } from './rig.js';

const pick = (rows, ...columns) =>
  rows.map((each) => columns.map((column) => each[column]).join('|'));

test('each invoice has its own amount, tax, description, dates and refunds', async () => {
  const ledger = await startLedger(1);
  const { environment } = ledger.installation;
  const facts = {
    tax: '20.00',
    description: 'Seats',
    issue_date: '2024-01-02',
    due_date: '2024-01-16',
    source_id: '9001',
  };
  await ledger.bill(
    [
      invoice('cus_0', '120.00', 'INV-1', facts),
      invoice('cus_0', '50.00', 'INV-2', { description: 'Support' }),
      invoice('cus_0', '-30.00', 'CN-1', { tax: '5.00' }),
      invoice('cus_0', '9.00', 'INV-3', { currency: 'eur' }),
    ],
    { daysAgo: 0 },
  );
  const giveBack = async (name, options) => {
    await refund(await previewRefund({ period: JANUARY }, [name], { ...options, environment }), {
      environment,
    });
    await ledger.installation.work();
  };
  await giveBack('INV-2', { amount: '10.00' });
  const { charge } = (await ledger.stripe.payments()).find(({ currency }) => currency === 'usd');
  await ledger.outside.refunds.create({ charge, amount: 300 }, { idempotencyKey: 'outside' });
  await reconcile({ period: JANUARY }, { environment });

  const rows = await ledger.reportedRows();
  expect(pick(rows, 'reference', 'amount', 'tax', 'refunded', 'description')).toEqual([
    'CN-1|-30.00|-5.00|0.00|',
    'INV-1|120.00|20.00|0.00|Seats',
    'INV-2|50.00||10.00|Support',
    '|0.00||3.00|',
    'INV-3|9.00||0.00|',
  ]);
  expect(rows[1]).toMatchObject(facts);

  const story = (await ledger.cli(['show', 'inv-2'])).stdout;
  expect(story).toContain(
    'INV-1: 120.00 USD, tax 20.00 USD, issued 2024-01-02, due 2024-01-16, Seats',
  );
  expect(story).toMatch(/Credit note +CN-1: -30.00 USD[^]*refund of 10.00 USD on INV-2/);
  expect(story).not.toContain('INV-3');

  let page = '';
  await report(
    { period: JANUARY },
    async (text) => {
      for await (const piece of text) page += piece;
    },
    { format: 'html', environment },
  );
  expect(page).toMatch(
    /2 of 2 bills collected.*3 of 3 invoices collected, in a run of 1 customer\./,
  );
});

describe('a report that is billed again', () => {
  /** The customer's card is expired until `mend`. A day and more after billing, the bill has failed. */
  async function startDeclining() {
    const ledger = await startLedger([{ id: 'cus_a' }]);
    const useCard = (card) => ledger.stripe.setDefaultPaymentMethod('cus_a', card);
    async function fail(rows, { period = JANUARY, ...planning } = {}) {
      await useCard(EXPIRED);
      await ledger.bill(rows, { period, daysAgo: 2, ...planning });
      await ledger.installation.drive({ series: 'monthly', period });
      await useCard('pm_card_visa');
    }
    return { ...ledger, fail };
  }

  test('leaves out an invoice that a later run took over, and takes the rest', async () => {
    const ledger = await startDeclining();
    await ledger.fail(
      ['=1', '=2', '=3'].map((reference, index) => invoice('cus_a', `1${index}.00`, reference)),
    );
    await ledger.bill([invoice('cus_a', '10.00', '=1')], { period: FEBRUARY, daysAgo: 0 });
    await ledger.fail([invoice('cus_a', '11.00', '=2')], { period: '2024-03' });

    expect(pick(await ledger.reportedRows(), 'status', 'rebillable', 'taken_over_by')).toEqual([
      'failed|no|monthly:2024-02',
      'failed|no|monthly:2024-03',
      'failed|yes|',
    ]);
    expect(pick(await ledger.reportedRows('2024-03'), 'rebillable')).toEqual(['yes']);
    await ledger.bill(await ledger.reportFile(), { daysAgo: 0 });
    expect(await ledger.charged()).toEqual(['cus_a 1000 usd', 'cus_a 1200 usd']);
    expect(pick(await ledger.reportedRows(), 'rebillable')).not.toContain('yes');
  });

  test('offers an invoice that failed in two runs once, at its latest amount', async () => {
    const ledger = await startDeclining();
    await ledger.fail([invoice('cus_a', '30.00', 'INV-1')]);
    await ledger.fail([invoice('cus_a', '30.00', 'INV-1')], { period: FEBRUARY });
    await ledger.fail([invoice('cus_a', '25.00', 'INV-1')]);

    const rows = [...(await ledger.reportedRows()), ...(await ledger.reportedRows(FEBRUARY))];
    expect(pick(rows, 'amount', 'rebillable')).toEqual(['25.00|yes', '30.00|no']);
  });

  test.each(['csv', 'json'])('takes off what is left of a credit, from %s', async (format) => {
    const ledger = await startDeclining();
    const credit = invoice('cus_a', '-100.00', 'CN-1');
    await ledger.bill([invoice('cus_a', '70.00', 'INV-1'), credit], { period: '2023-12' });
    await ledger.fail([invoice('cus_a', '80.00', 'INV-2'), credit]);
    expect(pick(await ledger.reportedRows(), 'amount', 'whole_amount')).toEqual([
      '-30.00|-100.00',
      '80.00|',
    ]);

    // This uses 20.00 of the 30.00 that the failed bill had.
    await ledger.bill([invoice('cus_a', '20.00', 'INV-3'), credit], { period: FEBRUARY });
    await ledger.bill(await ledger.reportFile({ format }));
    expect(await ledger.charged()).toEqual(['cus_a 7000 usd']);
  });

  test('leaves out an adjustment, and cannot be taken for totals', async () => {
    const ledger = await startDeclining();
    await ledger.bill([invoice('cus_a', '100.00', 'INV-1')], { daysAgo: 0 });
    await ledger.fail([invoice('cus_a', '140.00', 'INV-1')], { adjust: true });

    const rows = await ledger.reportedRows();
    expect(pick(rows, 'amount', 'whole_amount', 'status', 'rebillable')).toEqual([
      '100.00||paid|no',
      '40.00|140.00|failed|no',
    ]);
    await expect(
      ledger.plan(await ledger.reportFile(), { adjust: true, allowEmpty: true }),
    ).rejects.toThrow('--adjust');
  });

  test('leaves out what is carried, skipped, or a group of which another bill has a part', async () => {
    const ledger = await startLedger(3);
    const { environment } = ledger.installation;
    const rows = [
      row('cus_0', '0.20'),
      invoice('cus_1', '10.00', 'A'),
      invoice('cus_1', '11.00', 'B'),
      invoice('cus_2', '12.00', 'C'),
      invoice('cus_2', '13.00', 'D'),
    ];
    await ledger.approve(await ledger.plan(rows));
    await signal({ period: JANUARY }, 'cancel', { environment });
    await ledger.installation.work();
    await ledger.approve(await ledger.plan([rows[1], rows[3]], { period: FEBRUARY }));
    await skip({ period: FEBRUARY }, ['cus_1'], {
      reason: 'paid by transfer',
      waitMs: 0,
      environment,
    });
    await ledger.query(
      `UPDATE billonce.bills SET details = details - 'invoices' WHERE customer = 'cus_2' AND status = 'cancelled'`,
    );

    expect(pick(await ledger.reportedRows(), 'reference', 'amount', 'rebillable')).toEqual([
      '|0.20|no',
      'A|10.00|no',
      'B|11.00|yes',
      'C|25.00|no',
      'D|0.00|no',
    ]);
  });
});
