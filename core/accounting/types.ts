/** Money is in minor units of the settlement currency. Dates are `YYYY-MM-DD`, in the books' time zone. */

export interface Books {
  from: string;
  /** The last day that is included. */
  to: string;
  timeZone: string;
  copy: BooksCopy;
  /** For the whole Stripe account, by settlement currency. */
  totals: Record<string, BooksTotals>;
  balances: Record<string, BooksBalance>;
  /** What the totals are made of. */
  lines: BooksLine[];
  /** Movements in Stripe's other balances, such as reserves. They are in no total. */
  otherBalances: BooksLine[];
  /** Those that were made on these dates, oldest first. */
  payouts: BooksPayout[];
  /** Bills paid on these dates for which Stripe has no transaction yet, in the currency billed. */
  awaited: AwaitedPayments[];
  /** Each needs an operator. */
  differences: BooksDifference[];
}

/** The ledger's copy of Stripe's transactions and payouts. */
export interface BooksCopy {
  /** When it was last brought up to date. Null if it never was. */
  copiedAt: Date | null;
  /** False while a copy that these dates need is unfinished. Figures may then fall short. */
  isComplete: boolean;
  /** Whether the last of the dates had ended by `copiedAt`. */
  coversDates: boolean;
}

/** Deductions are positive. Each figure is net of its own reversals, such as failed debits. */
export interface BooksTotals {
  gross: number;
  /** With their tax. */
  fees: number;
  /** The part of `fees` that is tax. */
  taxOnFees: number;
  refunds: number;
  disputes: number;
  /** What categories that billonce does not know have added, or if negative, taken. */
  other: number;
  /** `gross - fees - refunds - disputes + other` */
  net: number;
  payouts: number;
}

export interface BooksBalance {
  /** The sum of all earlier transactions. */
  opening: number;
  /** `opening + net - payouts` */
  closing: number;
  /** The balance that Stripe reported, less all later transactions. Null if `unchecked`. */
  stripeClosing: number | null;
  /** `unchecked`: the copy is unfinished, or the balance never stood still for long enough. */
  proof: 'ties' | 'differs' | 'unchecked';
  /** The part of `closing` that was still not available at `copiedAt`. */
  pending: number;
  /** The part of `payouts` that had not reached the bank at `copiedAt`. */
  inTransit: number;
}

/** `other` is a payment, refund or dispute of no bill. `account` is all else, such as payouts. */
export type BooksOrigin = 'billonce' | 'other' | 'account';

/** Signed as in Stripe: what leaves the balance is negative, and a fee is positive. */
export interface BooksAmounts {
  currency: string;
  amountMinor: number;
  /** With its tax. */
  feeMinor: number;
  taxMinor: number;
  /** `amountMinor - feeMinor` */
  netMinor: number;
  /** What customers paid or got back, if that was in another currency. */
  billed: { amountMinor: number; currency: string } | null;
  /** What one whole unit of the billed currency became. On a line, the average. */
  rate: number | null;
}

export interface BooksLine extends BooksAmounts {
  balanceType: string;
  /** Stripe's `reporting_category`. */
  category: string;
  /** The category in words. */
  label: string;
  isKnown: boolean;
  origin: BooksOrigin;
  count: number;
}

export interface BooksPayout {
  id: string;
  date: string;
  /** The day on which Stripe expects it at the bank. */
  arrivalDate: string;
  currency: string;
  amountMinor: number;
  automatic: boolean;
  /** Stripe's: `pending`, `in_transit`, `paid`, `failed` or `canceled`. */
  status: string;
  failure: string | null;
  /** `unchecked`: Stripe has not yet listed its contents. `not_itemised`: it never will. */
  proof: 'ties' | 'differs' | 'unchecked' | 'not_itemised';
  /** The number of transactions in it, and their net sum. */
  contents: number | null;
  contentsMinor: number | null;
}

export interface AwaitedPayments {
  currency: string;
  count: number;
  amountMinor: number;
}

export interface BooksDifference {
  kind: 'balance' | 'payout';
  currency: string;
  payout: string | null;
  /** Stripe's figure, less the sum of the transactions that should make it up. */
  differenceMinor: number;
  detail: string;
}
