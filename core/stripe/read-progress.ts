import { formatCount } from '../platform/counts.js';
import { SECOND_MS } from '../platform/duration.js';

/** How many objects of each kind have been read from Stripe so far, such as `{ customers: 4200 }`. */
export type ReadCounts = Partial<
  Record<
    | 'customers'
    | 'payment methods'
    | 'PaymentIntents'
    | 'charges'
    | 'invoices and subscriptions'
    | 'transactions',
    number
  >
>;

/** Is told each step. During a long read it is also told the counts, about once a second. */
export type OnProgress = (message: string, read?: ReadCounts) => void;

export type OnRead = (kind: keyof ReadCounts, count: number) => void;

/** Adds up what is read. A read that takes under a second tells nothing. */
export function countReads(onProgress?: OnProgress): OnRead {
  const read: ReadCounts = {};
  let toldAtMs = performance.now();
  return (kind, count) => {
    if (count === 0) return;
    read[kind] = (read[kind] ?? 0) + count;
    if (performance.now() - toldAtMs < SECOND_MS) return;
    toldAtMs = performance.now();
    const counts = Object.entries(read).map(([name, sum]) => `${name} ${formatCount(sum)}`);
    onProgress?.(`Read from Stripe: ${counts.join(', ')}`, { ...read });
  };
}
