import type { InvoiceFacts } from '../../domain/invoice.js';
import type { Money } from '../../domain/money.js';
import type { Transaction } from '../../platform/database.js';
import type { DateRange } from '../date-range.js';
import { type BookedTransaction, listTransactions } from '../transactions.js';

/** One invoice's share of a payment, or of money that went back, in the currency that was billed. */
export interface Application extends Money, InvoiceFacts {
  transaction: BookedTransaction;
}

export async function* listApplications(
  snapshot: Transaction,
  range: DateRange,
): AsyncGenerator<Application[]> {
  const failed = await debitsThatFailed(snapshot, range);
  for await (const page of listTransactions(snapshot, range)) {
    yield page
      .filter(({ source }) => !failed.has(source))
      .flatMap((transaction) => sharesOf(transaction).map((share) => ({ ...share, transaction })));
  }
}

/** A debit that was made and failed on these dates paid nothing. One that fails later is reversed then. */
async function debitsThatFailed(
  snapshot: Transaction,
  { since, until }: DateRange,
): Promise<Set<string | null>> {
  const { rows } = await snapshot.query<{ source: string }>(
    `SELECT source FROM billonce.balance_transactions
     WHERE category = 'charge_failure' AND created_at >= $1 AND created_at < $2 AND source IS NOT NULL
     INTERSECT SELECT source FROM billonce.balance_transactions
     WHERE category = 'charge' AND created_at >= $1 AND created_at < $2`,
    [since, until],
  );
  return new Set(rows.map(({ source }) => source));
}

/** They add up to the transaction. A part that is for no invoice in particular names none. */
function sharesOf(transaction: BookedTransaction): (Money & InvoiceFacts)[] {
  const { bill, billed, refundedInvoice } = transaction;
  const { amountMinor, currency } = billed ?? transaction;
  if (bill === null || amountMinor === 0) return [];
  const { invoices, references } = bill.details;
  // Release 0.1.0 kept only a bill's sum, so its invoices share a row.
  if (invoices === undefined) return [{ reference: references?.join(', '), amountMinor, currency }];

  if (Math.abs(amountMinor) === bill.amountMinor && currency === bill.currency) {
    const sign = Math.sign(amountMinor);
    return invoices.map((each) => ({ ...each, amountMinor: sign * each.amountMinor, currency }));
  }
  const debts = invoices.filter((each) => each.amountMinor > 0);
  const named = debts.length === 1 ? debts[0] : debts.find(({ hash }) => hash === refundedInvoice);
  return [{ ...named, amountMinor, currency }];
}
