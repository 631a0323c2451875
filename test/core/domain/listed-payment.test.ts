import { expect, test } from 'vitest';
import { referenceHash } from '../../../core/domain/invoice.js';
import { suspectedPayments } from '../../../core/domain/listed-payment.js';

const SINCE_MS = 1000;
const OLD = { createdAtMs: 0 };

function debtOf(amounts) {
  const invoices = Object.entries(amounts).map(([reference, amountMinor]) => ({
    hash: referenceHash(reference),
    reference,
    amountMinor,
  }));
  const amountMinor = invoices.reduce((sum, invoice) => sum + invoice.amountMinor, 0);
  return { currency: 'usd', amountMinor, invoices };
}

function judge(amounts, given) {
  const debt = debtOf(amounts);
  const payment = {
    ...{ id: 'ch_1', billKey: null, run: null, invoices: null, references: null, text: '' },
    ...{ status: 'succeeded', currency: 'usd', amountMinor: 1, refundedMinor: 0 },
    createdAtMs: SINCE_MS,
    ...given,
  };
  const nameOf = (hash) => debt.invoices.find((invoice) => invoice.hash === hash).reference;
  return suspectedPayments(debt, [payment], SINCE_MS)
    .map(({ match, hashes }) => `${match} ${hashes.map(nameOf)}`)
    .join();
}

const share = (reference) => ({ hash: referenceHash(reference), amountMinor: 500 });

test.each([
  ['equals the bill', { amountMinor: 1700 }, 'amount INV-1,INV-2,INV-3'],
  ['equals two invoices', { amountMinor: 500 }, 'amount INV-1,INV-2'],
  ['equals one after a refund', { amountMinor: 900, refundedMinor: 200 }, 'amount INV-3'],
  ['is still processing', { amountMinor: 700, status: 'processing' }, 'amount INV-3'],
  ['names one of two equal ones', { amountMinor: 500, text: 'For inv-2.' }, 'reference INV-2'],
  ['named two long ago', { ...OLD, text: 'INV-1/INV-3' }, 'reference INV-1,INV-3'],
  ["is billonce's, for one", { ...OLD, billKey: 'k', invoices: [share('inv-1')] }, 'invoice INV-1'],
  ["is 0.1.0's, for one", { ...OLD, billKey: 'k', references: ['X', 'INV-3'] }, 'invoice INV-3'],
  ["is billonce's, for others", { amountMinor: 500, billKey: 'k', invoices: [share('X')] }, ''],
  ['is equal but old', { ...OLD, amountMinor: 1700 }, ''],
  ['is in another currency', { amountMinor: 1700, currency: 'eur' }, ''],
  ['is wholly refunded', { amountMinor: 500, refundedMinor: 500, text: 'INV-1' }, ''],
  ['is unpaid', { amountMinor: 500, status: 'requires_payment_method' }, ''],
  ['names longer references', { text: 'INV-10, XINV-2, INV-3-1' }, ''],
])('a payment that %s', (_, payment, expected) => {
  expect(judge({ 'INV-1': 500, 'INV-2': 500, 'INV-3': 700 }, payment)).toBe(expected);
});

test.each([
  ['1', '1 month of service', 500, false],
  ['1', 'Invoice #1', 1, true],
  ['1', 'invoice_id: 1', 1, true],
  ['2027', 'Plan for 2027', 1, false],
  ['1042', 'Order 1042', 500, true],
  ['2027-01', 'Paid on 2027-01-15', 500, false],
  ['20270042', 'Thanks for 20270042', 1, true],
])('the reference %s in "%s", paid %i: %s', (reference, text, amountMinor, isNamed) => {
  expect(judge({ [reference]: 500 }, { ...OLD, text, amountMinor }) !== '').toBe(isNamed);
});

test('a reference with a comma is found in the list that 0.1.0 wrote', () => {
  const payment = { billKey: 'k', references: ['Rent', 'March'] };
  expect(judge({ 'Rent, March': 500 }, payment)).toBe('invoice Rent, March');
});
