import { z } from 'zod';
import { type CallOptions, checkOptions } from '../call.js';
import { type Service, withConnections } from '../connections.js';
import type { Transaction } from '../platform/database.js';
import { inSnapshot } from '../reports/snapshot.js';
import type { OnProgress } from '../stripe/read-progress.js';
import { type DateOptions, type DateRange, dateRangeOf } from './date-range.js';
import { readBooks } from './read-books.js';
import { refreshCopy } from './refresh-copy.js';
import type { Books } from './types.js';

export interface BooksOptions extends CallOptions, DateOptions {
  /** False: report from the ledger's copy as it stands, and ask Stripe nothing. */
  refresh?: boolean;
  onProgress?: OnProgress;
}

export const BOOKS_OPTIONS = {
  from: z.string(),
  to: z.string(),
  timeZone: z.string(),
  refresh: z.boolean(),
  onProgress: z.function(),
};

export function books(options: BooksOptions = {}): Promise<Books> {
  return withBooks(options, (_snapshot, read) => Promise.resolve(read));
}

/** All that `use` reads is of the same instant as the books, so details add up to their totals. */
export function withBooks<Result>(
  options: BooksOptions,
  use: (snapshot: Transaction, books: Books, range: DateRange) => Promise<Result>,
): Promise<Result> {
  checkOptions(options, BOOKS_OPTIONS);
  const { refresh = true, onProgress } = options;
  const range = dateRangeOf(options);
  const needs: Service[] = refresh ? ['database', 'vault'] : ['database'];
  return withConnections(needs, options, async (connections) => {
    if (refresh) await refreshCopy(connections, onProgress);
    return inSnapshot(connections.database, async (snapshot) =>
      use(snapshot, await readBooks(snapshot, range), range),
    );
  });
}
