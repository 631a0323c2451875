import type { Status } from './statuses.js';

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
