import { createHash } from 'node:crypto';
import type { RunName } from './run.js';

/**
 * A bill's identity, computed once at planning. JSON keeps the parts apart whatever they hold.
 * The amount is left out on purpose: with it, a corrected file would charge again.
 */
export function billKey({ series, period }: RunName, customer: string): string {
  const encoded = JSON.stringify([series, customer, period]);
  return createHash('sha256').update(encoded).digest('hex').slice(0, 32);
}
