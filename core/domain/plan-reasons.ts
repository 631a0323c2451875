import { type Money, formatMoney } from './money.js';
import type { RunName } from './run.js';

/** The reasons that a plan gives. Like all reasons, their codes and parameter names are stored. */

export interface Named {
  /** Absent for a row that has none. */
  reference?: string;
}

/** An invoice, and the bill that has it. */
export interface Billed extends Named, RunName, Money {
  status: string;
}

export interface Match {
  /** `id`, `email`, `name` or `metadata:KEY`. */
  matchedBy: string;
}

const invoice = ({ reference }: Named): string =>
  reference === undefined ? "the period's amount" : `invoice ${reference}`;
const run = ({ period, series }: RunName): string => `${period} (series ${series})`;
const billed = (bill: Billed): string =>
  `${invoice(bill)} (${formatMoney(bill)}, ${bill.status.replace('_', ' ')})`;
const trait = ({ matchedBy }: Match): string =>
  matchedBy.replace(/^metadata:(.*)/s, 'value of the metadata key "$1"');

const RUN_AGAIN = 'run the file again';

export const PLAN_WORDINGS = {
  no_match: (match: Match) => `no Stripe customer has this ${trait(match)}`,
  several_matches: (match: Match) => `several Stripe customers have this ${trait(match)}`,
  deleted: 'the customer is deleted in Stripe',
  above_maximum: (maximum: Money) => `above Stripe's maximum of ${formatMoney(maximum)}`,

  reused_reference: (bill: Billed) =>
    `${billed(bill)} is already billed for ${run(bill)}, and nothing shows whether this is the same debt`,
  other_customer: (bill: Named & RunName & { customer: string }) =>
    `${invoice(bill)} is already billed to ${bill.customer} for ${run(bill)}`,
  drops: (bill: Billed) =>
    `it may be a reissue of ${billed(bill)}, which this source leaves out or voids`,
  mixed_references: (bill: Billed) =>
    `the customer is billed with references and without them, so it may be ${billed(bill)}`,
  part_of_group: (bill: RunName & Money & { references: string[] }) =>
    `an older version billed ${bill.references.join(', ')} together for ${run(bill)}, and kept ` +
    `only their sum of ${formatMoney(bill)}`,
  renamed_credit: (given: Named & Money & { leftMinor: number }) =>
    `it may be the credit note ${given.reference ?? ''}, of which ${formatMoney(given)} has been given` +
    (given.leftMinor > 0
      ? `: if so, list it at the ${formatMoney({ ...given, amountMinor: given.leftMinor })} that is left`
      : ''),
  credit_was_refunded: (credit: Named & Money) =>
    `the credit of ${formatMoney(credit)} equals a refund, so it may have been given already`,

  too_late: (paid: Billed & { listedMinor: number; listedCurrency: string }) => {
    const { listedMinor, listedCurrency: currency } = paid;
    const difference = { amountMinor: Math.abs(listedMinor - paid.amountMinor), currency };
    const direction = listedMinor > paid.amountMinor ? 'more' : 'less';
    return (
      `${invoice(paid)} is already ${paid.status} at ${formatMoney(paid)}, and is now listed ` +
      (currency === paid.currency
        ? `${formatMoney(difference)} ${direction}`
        : 'in another currency')
    );
  },
  earlier_total: (paid: Billed) =>
    `${billed(paid)} is listed at a total that has since been corrected`,
  not_adjustable: (paid: Billed) =>
    `${billed(paid)} is listed at another amount, and the ledger cannot tell what is left to charge or refund`,
  closed_at_other_amount: (bill: Billed) => `${billed(bill)} is listed at another amount`,
  corrected_too_late: `the customer paid before a correction took effect: ${RUN_AGAIN}`,
  other_run_stopped: (bill: Billed) =>
    `${billed(bill)} is with the run of ${run(bill)}, which is stopped`,
  still_closing: (bill: Billed) =>
    `${billed(bill)} is still being collected, cancelled or refunded for ${run(bill)}: ${RUN_AGAIN} after that`,

  credit_in_doubt: ({ reference }: Named) =>
    `${reference === undefined ? 'a credit' : `the credit note ${reference}`} may reduce it, and is held: answer that, and ${RUN_AGAIN}`,
  equal_bill: (bill: RunName & { paidOn: string | null }) =>
    (bill.paidOn
      ? `the customer paid the same amount on ${bill.paidOn}`
      : 'the same amount is being collected') + ` for ${run(bill)}`,
  equal_skipped_row: ({ label }: { label: string }) =>
    `a row of the same amount, for "${label}", matched nobody and was skipped`,
  billed_by_stripe: (debt: { kind: string; id: string }) =>
    `Stripe itself may collect it, through the ${debt.kind} ${debt.id}`,
  changed_match: (match: { customer: string; earlier: string }) =>
    `this now matches ${match.customer}, but matched ${match.earlier} before`,
  large_amount: ({ times, period }: { times: number; period: string | null }) =>
    `the amount is ${times} times the customer's ` +
    (period === null ? 'largest recent payment in Stripe' : `bill for ${period}`),
  listed_otherwise: (plan: Named & RunName) =>
    `the source for ${run(plan)} lists ${invoice(plan)} as settled, or at another amount`,

  nothing_owed: 'nothing is owed',
  settled_in_source: ({ settled }: { settled: string }) => `the source lists it as ${settled}`,
  paid_by_other_bill: 'another payment has settled it',
  credited: 'credit notes cover all of it',
  adjustment_withdrawn: 'a later total made this adjustment needless',
  carried: "below Stripe's minimum, and carried to the customer's next bill",
  taken_over: (by: RunName) => `taken over by the run of ${run(by)}`,
  key_taken: 'another ledger was paid under its key, so its invoices go on a further bill',
  not_due: 'not yet due',
  credit_used: 'earlier bills have taken all of this credit',
  credit_changed: (used: Named & Money) =>
    `${formatMoney(used)} of this credit has been given, and it is listed at neither its total nor what was left`,
  paid_but_void: 'the source lists it as void, but it has been paid',
  reworked: 'a later plan worked its invoices and credits out afresh',
  credit_left: 'no unpaid invoice is left to take this credit',
  adjusted: (invoiceTotal: Named & Money) =>
    `${invoice(invoiceTotal)} was corrected to ${formatMoney(invoiceTotal)}`,
};
