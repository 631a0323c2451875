import type { Dice } from './dice.js';

/** What the harness asked about one debt. */
export interface Invoice {
  /** Empty for a row that has none. */
  reference: string;
  /** Each amount that was approved, and the time in which it could be charged. The last one stands. */
  approvals: { amountMinor: number; fromMs: number; untilMs?: number }[];
  /** The file now lists it as void. */
  isVoid?: boolean;
  /** It may end unpaid: a skip was asked for, or it was voided. */
  excused?: boolean;
  /** When `skip` answered that its bill is skipped. */
  skippedAtMs?: number;
}

/**
 * A customer's nth invoice is a multiple of this, plus 2 to the nth. So a payment's amount alone says
 * which invoices it was for, and the audit need not trust billonce's metadata.
 */
export const AMOUNT_STEP = 16;

export function newInvoice(reference: string, place: number, dice: Dice): Invoice {
  const amountMinor = AMOUNT_STEP * dice.between(63, 624) + 2 ** place;
  return { reference, approvals: [{ amountMinor, fromMs: Date.now() }] };
}

export const firstAmountOf = ({ approvals }: Invoice) => approvals[0].amountMinor;

export function invoicesIn(amountMinor: number, invoices: Invoice[]) {
  return invoices.filter((invoice) => amountMinor & (firstAmountOf(invoice) % AMOUNT_STEP));
}

/** Every sum that has one approved amount from each invoice. */
export function sumsOf(
  invoices: Invoice[],
  isAllowed: (approval: Invoice['approvals'][number]) => boolean = () => true,
) {
  return invoices.reduce(
    (sums, { approvals }) =>
      approvals
        .filter(isAllowed)
        .flatMap(({ amountMinor }) => sums.map((sum) => sum + amountMinor)),
    [0],
  );
}
