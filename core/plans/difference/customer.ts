import type { Closing, Details } from '../../domain/bill.js';
import type { InvoiceFacts } from '../../domain/invoice.js';
import type { ListedPayment } from '../../domain/listed-payment.js';
import type { Money } from '../../domain/money.js';
import type { Reason } from '../../domain/reasons.js';
import type { RefundStatus } from '../../domain/refund.js';
import type { RunName, RunState } from '../../domain/run.js';
import type { Status } from '../../domain/statuses.js';
import type { StripeDebt } from '../../domain/stripe-debt.js';

/** All that a plan is decided on, for one customer. `PLAN_INPUTS` selects it. */
export interface Customer extends History {
  /** The Stripe id, or the source's own text if that names nobody. */
  id: string;
  /** As the source wrote it. */
  label: string;
  absence: 'no_match' | 'several_matches' | 'deleted' | null;
  paymentMethod: string | null;
  noMethodReason: Reason | null;
  rows: ListedRow[];
  stripeDebts: StripeDebt[] | null;
  /** The source, for whichever customer, has invoices that another run has billed. */
  listsOlderInvoices: boolean;
}

/** One invoice or credit note, as the source lists it. */
export interface ListedRow
  extends Money, InvoiceFacts, Omit<Details, 'references' | 'invoices' | 'shownPayments'> {
  line: number;
  hash: string;
  /** Why the source says that it is not owed. */
  settled?: string;
}

/** Each part is null where there is nothing, as for nearly every customer. */
interface History {
  bills: LedgerBill[] | null;
  /** Payments in Stripe that no bill of this ledger holds. */
  payments: ListedPayment[] | null;
  /** For each listed reference that the ledger has under another customer. */
  otherCustomers: OtherCustomer[] | null;
  /** In each currency, all of the series' latest period that billed them, if an amount may be large. */
  earlierBills: (Money & { period: string })[] | null;
  /** The customer whom the same e-mail, name or key matched last, if it has ever matched another. */
  earlierMatch: string | null;
  /** The label of a skipped row of this run that matched nobody, and has one of these amounts. */
  equalSkippedRow: string | null;
}

export interface OtherCustomer extends RunName {
  hash: string;
  customer: string;
  /** Several customers have this reference, so each one's invoices are numbered separately. */
  isShared: boolean;
}

export interface LedgerBill extends RunName, Money {
  key: string;
  version: number;
  customer: string;
  isRejectedRow: boolean;
  status: Status;
  reason: Reason | null;
  details: Details;
  closing: Closing | null;
  /** What a cancel or the end of the window is about to make of it. */
  closesAs: Status | null;
  intents: string[];
  hasLiveIntent: boolean;
  paidOn: string | null;
  /** It may be the same debt as an equal amount in this plan, going by its dates alone. */
  isRecent: boolean;
  runState: RunState;
  refundedMinor: number;
  /** Those that have been made, or still may be. */
  refunds: LedgerRefund[] | null;
}

export interface LedgerRefund {
  part: number;
  amountMinor: number;
  status: RefundStatus;
  invoice: string | null;
  undo: boolean;
}

/** The choices that a plan was made with. They are stored, since it may be decided again. */
export interface PlanRules {
  /** The amounts are invoice totals, so a paid invoice is charged or refunded the difference. */
  adjust?: boolean;
  /** Every row is an operator's word that it is owed anew. */
  reopen?: boolean;
  /** Invoices that fall due after this day, `YYYY-MM-DD`, are left for a later plan. */
  dueBy?: string;
}

export interface PlanTerms extends RunName, PlanRules {
  matchedBy: string;
  allowReusedReferences: boolean;
  allowLookAlikes: boolean;
  allowChangedMatches: boolean;
  /** Absent if the guard is lifted. */
  largeAmountFactor?: number;
  /** Absent in a series' first period. */
  lastPeriod?: string;
  /** Payments from this time on may be the same debt as an equal amount. */
  duplicatesSinceMs: number;
  /** The series' own are not, if their period was approved by this time: half a period ago. */
  earlierPeriodsByMs: number;
}
