import type { Transaction } from '../platform/database.js';
import { inertJson } from '../platform/inert-text.js';
import { redactSecrets } from '../platform/secrets.js';
import type { DateRange } from './date-range.js';
import { type BookedTransaction, listTransactions } from './transactions.js';
import type { Books } from './types.js';

/** The books and then each payment, a page at a time. */
export async function* jsonBooks(
  snapshot: Transaction,
  books: Books,
  range: DateRange,
): AsyncGenerator<string> {
  yield inertJson({ ...books, payments: [] }).slice(0, -']}'.length);
  let separator = '\n';
  for await (const payments of listTransactions(snapshot, range, ['charge'])) {
    yield separator + payments.map((payment) => inertJson(describe(payment))).join(',\n');
    separator = ',\n';
  }
  yield '\n]}\n';
}

function describe(payment: BookedTransaction): object {
  const { bill, description } = payment;
  return {
    transaction: payment.id,
    date: payment.date,
    origin: payment.origin,
    charge: payment.source,
    paymentIntent: payment.paymentIntent,
    description: description && redactSecrets(description),
    customer: bill?.customer ?? null,
    series: bill?.series ?? null,
    period: bill?.period ?? null,
    invoices: (bill?.invoices ?? []).map(({ reference, amountMinor }) => ({
      reference: reference === undefined ? null : redactSecrets(reference),
      amountMinor,
    })),
    billed: payment.billed,
    rate: payment.rate,
    currency: payment.currency,
    amountMinor: payment.amountMinor,
    feeMinor: payment.feeMinor,
    taxMinor: payment.taxMinor,
    netMinor: payment.netMinor,
    isPending: payment.isPending,
    payout: payment.payout,
  };
}
