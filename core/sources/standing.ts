import type { Layout } from './layout.js';
import { Flaw, type TableRow, keyword, keywords, quoted, textAt } from './table.js';
import type { Settlement } from './types.js';

const OWED = keywords(`open, unpaid, not paid, due, overdue, past due, outstanding, pending, sent,
  viewed, issued, finalized, finalised, authorised, authorized, approved, awaiting payment, failed,
  payment due, payment failed`);

/** In a report, a cancelled bill is one that was not collected, and not a voided invoice. */
const OWED_IN_A_REPORT = keywords('retrying, needs customer, cancelled');

const PARTLY_PAID = keywords('partial, partially paid, partly paid, part paid');

const NOT_OWED: [Settlement | 'draft', Set<string>][] = [
  ['paid', keywords('paid, fully paid, paid in full, succeeded, settled')],
  ['draft', keywords('draft, awaiting approval, submitted')],
  ['voided', keywords('void, voided, cancelled, canceled, deleted')],
  ['refunded', keywords('refunded')],
  ['written off', keywords('written off, uncollectible, bad debt')],
];

/** A credit note's own words for open, partly paid and paid. */
const CREDIT_STATUSES = new Map(
  Object.entries({
    open: keywords('unapplied, available'),
    partial: keywords('partially applied, partly applied'),
    paid: keywords('applied, fully applied, closed, consumed'),
  }).flatMap(([meaning, statuses]) => [...statuses].map((status) => [status, meaning])),
);

const YES = keywords('yes, y, true, t, x, paid');
const NO = keywords('no, n, false, f, unpaid');

const CREDIT_NOTE = /credit(note|memo)|^accreccredit$/;
/** A supplier's credit note is among these: it is not the customer's. */
const NOT_AN_INVOICE =
  /refund|^(over|pre)?payment$|estimate|quote|accpay|receipt|(bill|vendor|supplier|purchase)credit(note|memo)/;

export type ReasonToIgnore = Settlement | 'draft' | 'not rebillable';

export function saysCreditNote(row: TableRow, layout: Layout): boolean {
  return layout.documentTypes.some((column) => CREDIT_NOTE.test(keyword(textAt(row, column))));
}

/** Payments and quotes are numbered apart from invoices, so their status says nothing of one. */
export function documentTypeFlaw(row: TableRow, layout: Layout): Flaw | undefined {
  const type = layout.documentTypes
    .map((column) => textAt(row, column))
    .find((text) => NOT_AN_INVOICE.test(keyword(text)));
  if (type === undefined) return undefined;
  return new Flaw(`a row of the type ${quoted(type)} cannot be charged; leave it out`);
}

/** Why the row is not to be charged or credited, or undefined where it is open. */
export function reasonToIgnore(
  row: TableRow,
  layout: Layout,
  isCredit: boolean,
): ReasonToIgnore | Flaw | undefined {
  const { report } = layout;
  if (report && keyword(textAt(row, report.rebillable)) !== 'yes') return 'not rebillable';
  let flaw: Flaw | undefined;
  for (const column of layout.statuses) {
    const text = textAt(row, column);
    const word = keyword(text);
    const status = isCredit ? (CREDIT_STATUSES.get(word) ?? word) : word;
    if (OWED.has(status) || (report && OWED_IN_A_REPORT.has(status))) continue;
    const reason = NOT_OWED.find(([, statuses]) => statuses.has(status))?.[0];
    if (reason) return reason;
    if (!PARTLY_PAID.has(status)) flaw = unknownStatus(text);
    else if (!layout.amount.isDue) flaw = partlyPaid(text);
  }
  for (const column of layout.paid) {
    const text = textAt(row, column);
    if (YES.has(keyword(text))) return 'paid';
    const saysNothingPaid = NO.has(keyword(text)) || isZeroOrBlank(text);
    if (!saysNothingPaid && !layout.amount.isDue) flaw = partlyPaid(text);
  }
  return documentTypeFlaw(row, layout) ?? flaw;
}

function isZeroOrBlank(text: string): boolean {
  return text === '' || text === '-' || (text.includes('0') && !/[1-9#]/.test(text));
}

function unknownStatus(text: string): Flaw {
  return new Flaw(
    `the status ${quoted(text)} does not say whether this is owed; ` +
      'write open, paid, draft or void, or give --status-column none to charge every row',
  );
}

function partlyPaid(text: string): Flaw {
  return new Flaw(
    `something is already paid (${quoted(text)}); put what is left in a column called amount_due`,
  );
}
