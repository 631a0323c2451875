import { currencyProblem } from '../domain/money.js';
import { keyword, keywords } from './table.js';
import type { ColumnRole } from './types.js';

/** What a customer column's name says of its values. `any` and `anyId` leave that to the values. */
export const CUSTOMER_NAMES = {
  id: keywords('stripe customer id, stripe customer, stripe id, cus id'),
  metadata: keywords('customer external id, external customer id'),
  email: keywords(
    'email, email address, customer email, contact email, client email, billing email',
  ),
  name: keywords('customer name, contact name, client name, customer full name, account name'),
  any: keywords('customer, client, contact, kunde, cliente, klant'),
  anyId: keywords('customer id, client id, cust id, account id, customer number, customer no'),
  /** Could as well be the name of a product, so it serves only where nothing else does. */
  looseName: keywords('name, company, company name'),
};

/** What is left to pay. It outranks an invoice's total. */
const DUE_NAMES = keywords(`amount due, due amount, invoice amount due, total due, total due amount,
  total amount due, balance due, open balance, amount remaining, amount owed, amount outstanding,
  outstanding, outstanding amount, outstanding balance`);

const AMOUNT_NAMES = keywords(`amount, amt, total, total amount, invoice total, invoice amount,
  charge amount, amount to charge, balance, betrag, montant, importe, importo, bedrag`);

/** Known to be the whole invoice's, and so repeated on each of its lines. */
const INVOICE_AMOUNT_NAMES = keywords(
  'invoice amount due, invoice total, invoice amount, total due amount',
);

/** Each list is in order of rank: a later set is looked at only if no column is in an earlier one. */
export const OTHER_NAMES: Record<Exclude<ColumnRole, 'customer' | 'amount'>, Set<string>[]> = {
  currency: [
    keywords(`currency, currency code, invoice currency, amount currency, ccy, cur, curr, währung,
      waehrung, devise, moneda, valuta`),
  ],
  reference: [
    keywords('invoice number, invoice no, invoice num, invoice nr, invoice reference, invoice ref'),
    keywords('reference, ref, reference number, reference no, ref no, ref number'),
    keywords('invoice, num, doc number, document number, rechnungsnummer'),
    keywords('invoice id'),
  ],
  description: [keywords('description, desc, beschreibung, memo/description')],
  status: [keywords('status, invoice status, payment status')],
  paymentMethod: [keywords('payment method id'), keywords('payment method')],
  mandate: [
    keywords('stripe mandate id, stripe mandate'),
    keywords('mandate id'),
    keywords('mandate'),
  ],
  statementSuffix: [
    keywords('statement descriptor suffix, statement suffix'),
    keywords('statement descriptor'),
  ],
  receiptEmail: [keywords('receipt email, receipt email address')],
  tax: [
    taxNames('tax total, total tax, total tax amount, invoice tax, total vat, vat total'),
    taxNames('tax amount, taxes amount, vat amount, gst amount'),
    taxNames('tax, taxes, sales tax, vat, gst'),
  ],
  issueDate: [
    keywords(`issue date, invoice date, date issued, issued on, issued at, issuing date,
      date of issue, invoice/bill date, rechnungsdatum`),
    keywords('date, date utc, transaction date'),
  ],
  dueDate: [
    keywords(`due date, due date utc, date due, due on, due at, payment due date, invoice due date,
      fälligkeitsdatum, fällig am`),
  ],
  sourceId: [keywords('source id'), keywords('invoice id, lago id'), keywords('stripe invoice id')],
};

function taxNames(commaSeparated: string): Set<string> {
  const units = ['', 'cents', 'incents', 'pence', 'minor'];
  return new Set([...keywords(commaSeparated)].flatMap((name) => units.map((unit) => name + unit)));
}

/** These show that a row is one line of an invoice, so that a plain tax column is that line's. */
export const LINE_ITEM_NAMES = keywords('line amount, line total, item total, unit amount');

export const PAID_NAMES = keywords(
  `paid, is paid, amount paid, paid amount, invoice amount paid, total paid, amount paid cents,
  paid at, paid on, paid date, date paid`,
);
/** In billonce's own reports: yes only where the bill is unpaid and no money is on its way. */
export const REBILLABLE_NAMES = keywords('rebillable');
/** In a report, where a bill takes only a part of a credit. A plan works the part out afresh. */
export const WHOLE_AMOUNT_NAMES = keywords('whole amount');
export const DOCUMENT_TYPE_NAMES = keywords('type, transaction type, document type');

export interface AmountName {
  isDue: boolean;
  /** Wider than `isDue`: the name suggests what is left to pay, as a bare `balance` does. */
  mayBeBalance: boolean;
  belongsToInvoice: boolean;
  isKnown: boolean;
  /** The word that says so, where the amounts are in minor units. */
  minorUnit: string | undefined;
  /** As in `Amount (USD)` or `Amount €`. */
  currencyMark: string | undefined;
}

export function readAmountName(name: string): AmountName {
  const [, before = name, code] = /^(.*?)(?:[\s_]in)?[\s_([]+([a-z]{3})[)\]]?$/i.exec(name) ?? [];
  const hasCode =
    code !== undefined && (/^ugx$/i.test(code) || !currencyProblem(code.toLowerCase()));
  const [, base = '', minorUnit] =
    /^(.*?)(?:(?:in)?(cents?|pence|minor|minorunits?))?$/.exec(keyword(hasCode ? before : name)) ??
    [];
  const isDue = DUE_NAMES.has(base);
  return {
    isDue,
    mayBeBalance: /due|balance|outstanding|remaining|owed|owing|unpaid|open/.test(base),
    belongsToInvoice: INVOICE_AMOUNT_NAMES.has(base),
    isKnown: isDue || AMOUNT_NAMES.has(base),
    minorUnit,
    currencyMark: hasCode ? code : /\p{Sc}/u.exec(name)?.[0],
  };
}

/** `metadata.plan` and `metadata[plan]` both give `plan`. */
export function metadataKey(name: string): string | undefined {
  const [, dotted, bracketed] = /^metadata(?:\.(.*)|\s?\[(.*)\])$/is.exec(name) ?? [];
  return (dotted ?? bracketed)?.trim();
}

export function columnOption(role: ColumnRole): string {
  return `--${role.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}-column`;
}
