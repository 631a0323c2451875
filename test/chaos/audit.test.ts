import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildPath } from '../support/build.js';
import { audit } from './audit.js';
import { PLANTS, plant } from './plants.js';

/** One customer, who was charged what was approved. */
function cleanBooks() {
  const bill = { customer: 'cus_0', currency: 'usd', paymentIntent: 'pi_0' };
  const approvals = [{ amountMinor: 1000, fromMs: 10 }];
  return {
    customers: [{ id: 'cus_0', kind: 'card', currency: 'usd', approvals }],
    revocations: [{ fromMs: 20, untilMs: 30 }],
    payments: [{ ...bill, amount: 1000, status: 'succeeded', amountRefunded: 0, receivedAtMs: 40 }],
    refunds: [],
    ledger: [{ ...bill, status: 'paid', amountMinor: 1000, refundedMinor: 0 }],
  };
}

function refund(books, ...amounts) {
  books.refunds = amounts.map((amount) => ({ customer: 'cus_0', amount, status: 'succeeded' }));
}

function leaveUnpaid(books) {
  books.payments = [];
  books.ledger[0].status = 'failed';
}

const DOCTORED = {
  'nothing wrong': [() => undefined, []],
  'a second charge': [(b) => b.payments.push(b.payments[0]), ['duplicate', 'ledger differs']],
  'another amount': [(b) => (b.customers[0].approvals[0].amountMinor = 999), ['unapproved']],
  'another currency': [(b) => (b.customers[0].currency = 'eur'), ['unapproved']],
  'an amount since corrected': [(b) => (b.customers[0].approvals[0].untilMs = 35), ['unapproved']],
  'a stranger charged': [(b) => (b.customers = []), ['unapproved']],
  'a bill never charged': [leaveUnpaid, ['missed']],
  'a bill saved by a rerun': [(b) => (b.customers[0].givenUp = true), ['missed']],
  'a lost card unpaid': [(b) => [leaveUnpaid(b), (b.customers[0].kind = 'lostCard')], []],
  'a charge while revoked': [(b) => (b.payments[0].receivedAtMs = 25), ['after revoke']],
  'a skipped bill charged': [(b) => (b.customers[0].skipped = true), ['charged though skipped']],
  'a refund as asked': [(b) => [refund(b, 250), (b.customers[0].refundMinor = 250)], []],
  'two refunds': [
    (b) => [refund(b, 250, 250), (b.customers[0].refundMinor = 250)],
    ['refunded twice'],
  ],
  'a refund nobody asked for': [(b) => refund(b, 250), ['refund unasked']],
  'a refund never made': [(b) => (b.customers[0].refundMinor = 250), ['refund missed']],
  'a payment not recorded': [(b) => (b.ledger[0].status = 'unknown'), ['ledger differs']],
  'a refund not recorded': [(b) => (b.payments[0].amountRefunded = 250), ['ledger differs']],
  'a bill recorded twice': [(b) => b.ledger.push(b.ledger[0]), ['ledger differs']],
};

test.each(Object.entries(DOCTORED))('the audit of books with %s', (_, [doctor, kinds]) => {
  const books = cleanBooks();
  doctor(books);
  expect(audit(books).map(({ kind }) => kind)).toEqual(kinds);
});

test.each(Object.keys(PLANTS))('%s can still be planted', async (name) => {
  const copy = await mkdtemp(join(tmpdir(), 'billonce-plant-'));
  onTestFinished(() => rm(copy, { recursive: true }));
  for (const [file] of [...PLANTS[name].bug, ...PLANTS[name].defences]) {
    await cp(buildPath(file), join(copy, file));
  }
  await expect(plant(copy, name)).resolves.toBeUndefined();
});
