export const STATUSES = [
  'held',
  'pending',
  'unknown',
  'processing',
  'retrying',
  'needs_customer',
  'paid',
  'failed',
  'cancelled',
  'skipped',
  'refunded',
  'disputed',
] as const;

export type Status = (typeof STATUSES)[number];

/** What Stripe can show of any unpaid bill, whatever the ledger believed. */
const PROVEN = ['processing', 'paid'] as const;
/** Reached only with no PaymentIntent, or once it has been seen `canceled`. */
const CLOSED = ['failed', 'cancelled', 'skipped'] as const;
/** Where an approval starts a bill, or starts it again. */
const APPROVED = ['held', 'pending', 'needs_customer'] as const;

/** The legal moves. The ledger holds the same table, and refuses any other move. */
export const MOVES: Record<Status, readonly Status[]> = {
  held: ['pending', 'needs_customer', 'unknown', ...PROVEN, ...CLOSED],
  pending: ['held', 'needs_customer', 'unknown', ...PROVEN, ...CLOSED],
  unknown: [...APPROVED, 'retrying', ...PROVEN, ...CLOSED],
  processing: [...APPROVED, 'retrying', 'paid', ...CLOSED],
  retrying: [...APPROVED, 'unknown', ...PROVEN, ...CLOSED],
  needs_customer: ['held', 'pending', 'retrying', 'unknown', ...PROVEN, ...CLOSED],
  failed: [...APPROVED, 'cancelled', 'skipped', ...PROVEN],
  cancelled: [...APPROVED, 'skipped', ...PROVEN],
  skipped: PROVEN,
  paid: ['refunded', 'disputed'],
  // A refund can fail, and a dispute can be won.
  refunded: ['paid', 'disputed'],
  disputed: ['paid', 'refunded'],
};

/** The customer has paid, even if the money has since gone back. */
export function wasPaid(status: Status): boolean {
  return status === 'paid' || status === 'refunded' || status === 'disputed';
}

/** Nothing is left to collect. */
export function isFinal(status: Status): boolean {
  return wasPaid(status) || CLOSED.some((closed) => closed === status);
}

export type ByStatus = Partial<Record<Status, number>>;

/** A status that no bill has is left out. */
export interface Totals {
  counts: ByStatus;
  /** Minor units, by currency. */
  totals: Record<string, ByStatus>;
}

export function sumOf(byStatus: ByStatus): number {
  return Object.values(byStatus).reduce((sum, value) => sum + value, 0);
}
