import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildPath } from '../support/build.js';
import { REDIRECT } from '../support/mailbox.js';
import { audit } from './audit.js';
import { PLANTS, plant } from './plants.js';

/** One customer, who was charged what was approved. */
function cleanBooks() {
  const bill = { customer: 'cus_0', currency: 'usd', paymentIntent: 'pi_0' };
  const invoices = [{ reference: 'A', approvals: [{ amountMinor: 1009, fromMs: 10 }] }];
  return {
    customers: [{ id: 'cus_0', kind: 'card', currency: 'usd', invoices }],
    revocations: [{ fromMs: 20, untilMs: 30 }],
    payments: [{ ...bill, amount: 1009, status: 'succeeded', amountRefunded: 0, receivedAtMs: 40 }],
    refunds: [],
    declines: [],
    messages: [],
    ledger: [{ ...bill, status: 'paid', amountMinor: 1009, refundedMinor: 0 }],
  };
}

const invoiceOf = (books) => books.customers[0].invoices[0];

/** The customer has a second invoice, of 2002, and these payments. */
function addInvoice(books, ...amounts) {
  books.customers[0].invoices.push({
    reference: 'B',
    approvals: [{ amountMinor: 2002, fromMs: 10 }],
  });
  books.payments = amounts.map((amount) => ({ ...books.payments[0], amount }));
  books.ledger = amounts.map((amountMinor) => ({ ...books.ledger[0], amountMinor }));
}

function refund(books, ...amounts) {
  books.refunds = amounts.map((amount) => ({ customer: 'cus_0', amount, status: 'succeeded' }));
}

function leaveUnpaid(books) {
  books.payments = [];
  books.ledger[0].status = 'failed';
}

/** The customer is declined once, and gets these messages. */
function tell(books, ...changes) {
  books.declines = [{ customer: 'cus_0' }];
  books.messages = changes.map((change, index) => ({
    customer: 'cus_0',
    recipients: [REDIRECT],
    messageId: `<${index}>`,
    text: 'We could not collect $10.09',
    writtenAtMs: 15,
    ...change,
  }));
}

const LATER = { writtenAtMs: 60_000 };
const WRONG = ['wrong message'];
function tellUnpaid(books) {
  leaveUnpaid(books);
  books.customers[0].excused = true;
  tell(books, LATER);
}

const DOCTORED = {
  'nothing wrong': [() => undefined, []],
  'a second charge': [(b) => b.payments.push(b.payments[0]), ['duplicate', 'ledger differs']],
  'two invoices in one payment': [(b) => addInvoice(b, 3011), []],
  'two invoices in two payments': [(b) => addInvoice(b, 1009, 2002), []],
  'an invoice in two payments': [(b) => addInvoice(b, 1009, 3011), ['duplicate']],
  'an invoice twice in one payment': [(b) => addInvoice(b, 1009, 4004), ['unapproved', 'missed']],
  'an invoice left out': [(b) => addInvoice(b, 1009), ['missed']],
  'another amount': [(b) => (invoiceOf(b).approvals[0].amountMinor = 993), ['unapproved']],
  'another currency': [(b) => (b.customers[0].currency = 'eur'), ['unapproved']],
  'an amount since corrected': [(b) => (invoiceOf(b).approvals[0].untilMs = 35), ['unapproved']],
  'a stranger charged': [(b) => (b.customers = []), ['unapproved']],
  'a bill never charged': [leaveUnpaid, ['missed']],
  'a bill saved by a rerun': [(b) => (b.customers[0].givenUp = true), ['missed']],
  'a lost card unpaid': [(b) => [leaveUnpaid(b), (b.customers[0].kind = 'lostCard')], []],
  'a charge while revoked': [(b) => (b.payments[0].receivedAtMs = 25), ['after revoke']],
  'a skipped bill charged': [(b) => (invoiceOf(b).skippedAtMs = 35), ['charged though skipped']],
  'a refund as asked': [(b) => [refund(b, 250), (b.customers[0].refundMinor = 250)], []],
  'two refunds': [
    (b) => [refund(b, 250, 250), (b.customers[0].refundMinor = 250)],
    ['refunded twice'],
  ],
  'a refund nobody asked for': [(b) => refund(b, 250), ['refund unasked']],
  'a refund never made': [(b) => (b.customers[0].refundMinor = 250), ['refund missed']],
  'a decline told of': [tellUnpaid, []],
  'the same news twice': [(b) => tell(b, {}, {}), ['told twice']],
  'one message twice': [(b) => tell(b, {}, { messageId: '<0>', text: '10.09' }), ['told twice']],
  'a message with no decline': [(b) => [tell(b, {}), (b.declines = [])], WRONG],
  'a message after payment': [(b) => tell(b, LATER), WRONG],
  'a message after a skip': [(b) => [tellUnpaid(b), (invoiceOf(b).skippedAtMs = 35)], WRONG],
  'a message while revoked': [(b) => [tellUnpaid(b), delete b.revocations[0].untilMs], WRONG],
  'a message with another amount': [(b) => tell(b, { text: '$9.99' }), WRONG],
  'a lost card named': [(b) => tell(b, { text: '$10.09: lost card' }), WRONG],
  'a message not redirected': [(b) => tell(b, { recipients: ['cus_0@example.com'] }), WRONG],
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
