import { expect, it } from 'vitest';
import { problemAt, read, refusal } from './sources.js';

function readWith(extra: object) {
  return read({
    kind: 'rows',
    rows: [{ customer: 'cus_A', amount: 5, currency: 'usd', ...extra }],
  });
}

it('carries what the customer will see', async () => {
  const { rows } = await readWith({
    invoice_number: ' A-1 ',
    description: 'Two\nlines',
    payment_method: 'pm_1',
    mandate: 'mandate_1',
    statement_descriptor_suffix: 'MARCH',
    receipt_email: 'a@x.example',
    'metadata[seats]': 3,
    metadata: { plan: 'pro', empty: null },
  });
  expect(rows).toEqual([
    {
      line: 1,
      customer: 'cus_A',
      amountMinor: 500,
      currency: 'usd',
      settled: null,
      reference: 'A-1',
      sourceId: null,
      taxMinor: null,
      issuedOn: null,
      dueOn: null,
      description: 'Two\nlines',
      paymentMethod: 'pm_1',
      mandate: 'mandate_1',
      statementSuffix: 'MARCH',
      receiptEmail: 'a@x.example',
      metadata: { seats: '3', plan: 'pro' },
    },
  ]);
});

it('sends no receipt to an ordinary e-mail column', async () => {
  expect((await readWith({ email: 'a@x.example' })).rows[0].receiptEmail).toBeNull();
});

it.each([
  ['description', 'x'.repeat(1_001), 'over 1000'],
  ['description', 'a\0b', 'control code'],
  ['description', 'a\ud800b', 'broken character'],
  ['reference', '1.23457E+11', 'lost digits'],
  ['reference', '#N/A', 'spreadsheet error'],
  ['payment_method', 'Visa', '--payment-method-column none'],
  ['mandate', 'SEPA-2027-001', '--mandate-column none'],
  ['statement_suffix', 'x'.repeat(23), 'over 22'],
  ['statement_suffix', 'A*B', 'none of'],
  ['receipt_email', 'a@x.example; b@x.example', 'not one e-mail'],
  ['metadata.plan', 'x'.repeat(501), 'over 500'],
])('refuses a bad %s (case %#)', async (name, value, cause) => {
  const { rows, problems } = await readWith({ [name]: value });
  expect([rows, problems]).toEqual([[], [problemAt(1, cause)]]);
});

it('refuses metadata keys that Stripe or billonce would not take', async () => {
  await expect(
    readWith({ metadata: { billonce_key: 1, ['k'.repeat(41)]: 1 } }),
  ).rejects.toMatchObject({
    problems: [expect.stringContaining('reserved'), expect.stringContaining('1 to 40')],
  });
  const metadata = Object.fromEntries(Array.from({ length: 41 }, (_, i) => [`k${i}`, 1]));
  await expect(readWith({ metadata })).rejects.toMatchObject(refusal('40 at most'));
});
