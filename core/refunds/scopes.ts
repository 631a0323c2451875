import {
  type Choice,
  type DetailedBill,
  invoicesOf,
  namedBills,
  namedIn,
} from '../collection/chosen-bills.js';
import { MAX_PROBLEMS_SHOWN, invoiceNamesOf } from '../collection/names.js';
import type { Allocation } from '../domain/invoice.js';
import { formatMoney } from '../domain/money.js';
import { FIRST_INVOICE_PART, WHOLE } from '../domain/refund.js';
import { wasPaid } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { RefundScope } from './requests.js';
import { type RefundableBill, refundableBill, undoneKeys } from './views.js';

/** Which refunds an operator's names stand for. */

/** A bill, and those of its payment's invoices that were named. */
interface Named {
  bill: DetailedBill;
  invoices: Allocation[];
  /** Nothing but credit notes is left unnamed. */
  isWhole: boolean;
}

/**
 * All that is left of each named payment, or of each named invoice where a payment is also for
 * others. It goes by the terms of each bill's present PaymentIntent.
 */
export async function scopesOf(database: Queryable, choice: Choice): Promise<RefundScope[]> {
  const { run } = choice;
  if (choice.targets.length === 0) return [{ run, keys: null, part: WHOLE }];
  const named = await namedPayments(database, choice);
  const keys = named.filter(({ isWhole }) => isWhole).map(({ bill }) => bill.key);
  const scopes: RefundScope[] = [{ run, keys, part: WHOLE }];
  for (const { bill, invoices } of named.filter(({ isWhole }) => !isWhole)) {
    refuseUnknownShare(bill, invoices);
    let takenMinor = 0;
    for (const invoice of invoices) {
      const part = FIRST_INVOICE_PART + (bill.details.invoices ?? []).indexOf(invoice);
      const scope = { run, keys: [bill.key], part, invoice: invoice.hash };
      const paid = await refundableBill(database, scope);
      const leftMinor = Math.min(leftOfInvoice(paid), paid.leftMinor - takenMinor);
      const amountMinor = paid.askedMinor ?? Math.max(leftMinor, 0);
      if (paid.askedMinor === null) takenMinor += amountMinor;
      scopes.push({ ...scope, amountMinor });
    }
  }
  return scopes;
}

/** The one payment that a refund of a given amount is for. */
export async function partialScopeOf(
  database: Queryable,
  choice: Choice,
  part: number,
): Promise<RefundScope> {
  const named = await namedPayments(database, choice);
  const undone = await undoneKeys(
    database,
    named.map(({ bill }) => bill.key),
  );
  const paying = named
    .filter(({ bill }) => wasPaid(bill.status) || ['processing', 'unknown'].includes(bill.status))
    .filter(({ bill }) => !undone.includes(bill.key));
  // An invoice's first payment stays its first, so the same command always means the same refund.
  const chosen = paying[0] ?? named[0];
  if (chosen === undefined) throw new Refusal('No payment has been made for that invoice.');
  if (paying.length > 1 && choice.targets.some(({ hash }) => hash === undefined)) {
    throw new Refusal(
      `--amount refunds a part of one payment, and ${chosen.bill.customer} has several. Name an invoice:`,
      paying
        .slice(0, MAX_PROBLEMS_SHOWN)
        .map(({ bill }) => `${invoiceNamesOf(bill)} (${formatMoney(bill)})`),
    );
  }
  const { bill, invoices, isWhole } = chosen;
  const invoice = isWhole || !bill.details.invoices ? undefined : invoices[0]?.hash;
  return { run: choice.run, keys: [bill.key], part, invoice };
}

/** Every refund that has been asked for of what is named, whatever its part. */
export async function earlierScopesOf(database: Queryable, choice: Choice): Promise<RefundScope[]> {
  const { run } = choice;
  if (choice.targets.length === 0) return [{ run, keys: null, part: null }];
  const named = await namedPayments(database, choice);
  const isShared = ({ bill, isWhole }: Named): boolean => !isWhole && !!bill.details.invoices;
  return [
    { run, keys: named.filter((each) => !isShared(each)).map(({ bill }) => bill.key), part: null },
    ...named
      .filter(isShared)
      .flatMap(({ bill, invoices }) =>
        invoices.map(({ hash }) => ({ run, keys: [bill.key], part: null, invoice: hash })),
      ),
  ];
}

export function leftOfInvoice({ invoiceMinor, invoiceRefundedMinor }: RefundableBill): number {
  return Math.max(invoiceMinor - invoiceRefundedMinor, 0);
}

async function namedPayments(database: Queryable, choice: Choice): Promise<Named[]> {
  const isNamed = namedIn(choice.targets);
  return (await namedBills(database, choice))
    .filter(({ setAside }) => !setAside)
    .map((bill) => {
      const all = invoicesOf(bill, bill);
      const invoices = all.filter((invoice) => isNamed(bill.customer, invoice));
      const isWhole = all.every((invoice) => invoice.amountMinor < 0 || invoices.includes(invoice));
      return { bill, invoices, isWhole };
    })
    .filter(({ invoices }) => invoices.length > 0);
}

function refuseUnknownShare(bill: DetailedBill, invoices: Allocation[]): void {
  const credit = invoices.find(({ amountMinor }) => amountMinor < 0);
  if (credit) throw new Refusal(`${credit.reference ?? 'That'} is a credit note, not a payment.`);
  if (bill.details.invoices) return;
  throw new Refusal(
    `An older version billed ${invoiceNamesOf(bill)} together, and kept only their sum. ` +
      'Say how much to refund with --amount, or name them all.',
  );
}
