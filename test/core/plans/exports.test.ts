import { expect, test } from 'vitest';
import { fileOf } from '../sources/sources.js';
import { FEBRUARY, startPlanning, stuck } from './rig.js';

const stripeExport = (...rows) =>
  fileOf(['id,Amount Due,Billing,Currency,Customer,Number,Amount Paid,Status', ...rows].join('\n'));

test.each([
  ['the same amount', '85.00', {}],
  ['another amount', '64.00', { too_late: ['cus_0'] }],
])("an invoice in two months' exports, at %s, is charged once", async (_, later, held) => {
  const rig = await startPlanning();
  const listedAt = (amount) => stripeExport(`in_k,${amount},send_invoice,usd,cus_0,KL-9,0.00,open`);
  await rig.bill(listedAt('85.00'));

  const next = await rig.bill(listedAt(later), { period: FEBRUARY });

  expect(stuck(next)).toEqual(held);
  expect(await rig.charged()).toEqual(['cus_0 8500 usd']);
});

test("a customer's open invoices are one charge, less what is paid", async () => {
  const rig = await startPlanning();
  await rig.bill(
    stripeExport(
      'in_k,85.00,send_invoice,usd,cus_0,KL-9,25.00,open',
      'in_l,12.00,send_invoice,usd,cus_0,KL-10,0.00,open',
    ),
  );
  expect(await rig.charged()).toEqual(['cus_0 7200 usd']);
});

test.each(['charge_automatically', 'send_invoice'])(
  'an invoice that Stripe has open, to %s, is held',
  async (billing) => {
    const rig = await startPlanning();
    // Stripe's amount has changed since the export, so only the invoice's name can hold it.
    await rig.stripe.putInvoice({
      id: 'in_k',
      customer: 'cus_0',
      number: 'KL-9',
      totalMinor: 9900,
    });

    const plan = await rig.bill(
      stripeExport(
        `in_k,85.00,${billing},usd,cus_0,KL-9,0.00,open`,
        'in_l,12.00,send_invoice,usd,cus_1,LM-3,0.00,open',
      ),
    );

    expect(stuck(plan)).toEqual({ billed_by_stripe: ['cus_0'] });
    expect(await rig.charged()).toEqual(['cus_1 1200 usd']);
  },
);

test("an invoice's lines are charged once if they repeat its amount, and summed if not", async () => {
  const rig = await startPlanning();
  const xero = [
    'ContactName,InvoiceNumber,InvoiceAmountDue,LineAmount,Currency,Status',
    'cus_0,XR-7,70.00,35.00,USD,Awaiting Payment',
    'cus_0,XR-7,70.00,35.00,USD,Awaiting Payment',
  ];
  const freshBooks = [
    'Client Name,Invoice #,Date Issued,Invoice Status,Line Total,Currency',
    'cus_1,0000207,2024-01-02,sent,26.00,USD',
    'cus_1,0000207,2024-01-02,sent,26.00,USD',
  ];
  await rig.bill(fileOf(xero.join('\n')));
  await rig.bill(fileOf(freshBooks.join('\n')));
  expect(await rig.charged()).toEqual(['cus_0 7000 usd', 'cus_1 5200 usd']);
});
