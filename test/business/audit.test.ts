import { expect, test } from 'vitest';
import { Dice } from '../chaos/dice.js';
import { attribute, auditSoFar, auditTheEnd } from './audit.js';
import { Books, STEP_MINOR, owedFor } from './books.js';

function twoInvoices() {
  const books = new Books(new Dice(1), true);
  const [a, b] = [books.issue('cus_a'), books.issue('cus_a')];
  /** The kinds of finding. Each payment is an amount, or an amount and its refund. */
  function audit(amounts, inSight = []) {
    const payments = amounts.map((each) => {
      const [amount, amountRefunded = 0] = [each].flat();
      return { charge: 'ch_1', customer: 'cus_a', currency: 'usd', amount, amountRefunded };
    });
    const attribution = attribute(books.invoices, payments);
    const findings = [...auditSoFar(attribution), ...auditTheEnd(attribution, new Set(inSight))];
    return [...new Set(findings.map(({ kind }) => kind))];
  }
  return { books, a, b, audit };
}

test('invoices may be paid together or apart, but each only once', () => {
  const { a, b, audit } = twoInvoices();
  const [first, second] = [owedFor(a), owedFor(b)];
  expect(audit([first + second])).toEqual([]);
  expect(audit([second, first])).toEqual([]);
  expect(audit([first, first + second])).toEqual(['duplicate']);
  expect(audit([first, first])).toEqual(['duplicate', 'missed']);
  expect(audit([first, second, 99])).toEqual(['unapproved']);
});

test.each(['voided', 'transferredMinor'])('a payment after %s is one too many', (field) => {
  const { a, b, audit } = twoInvoices();
  const first = owedFor(a);
  a[field] = first;
  expect(audit([owedFor(b)])).toEqual([]);
  expect(audit([first, owedFor(b)])).toEqual(['duplicate']);
});

test('a correction must be charged or refunded, once', () => {
  const { books, a, b, audit } = twoInvoices();
  const [first, second] = [owedFor(a), owedFor(b)];
  books.correct(a, 3);
  books.correct(b, -2);
  const [rise, fall] = [3 * STEP_MINOR, 2 * STEP_MINOR];
  expect(audit([first, [second, fall], rise])).toEqual([]);
  expect(audit([first, second, rise])).toEqual(['duplicate']);
  expect(audit([first, [second, fall], rise, rise])).toEqual(['duplicate']);
  expect(audit([first, [second, 2 * fall], rise])).toEqual(['missed']);
});

test('an invoice may stay unpaid only if its customer cannot pay, and it is in sight', () => {
  const { a, b, audit } = twoInvoices();
  expect(audit([owedFor(b)], [a])).toEqual(['missed']);
  a.uncollectible = true;
  expect(audit([owedFor(b)])).toEqual(['missed']);
  expect(audit([owedFor(b)], [a])).toEqual([]);
});
