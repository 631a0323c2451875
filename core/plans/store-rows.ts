import { createHash } from 'node:crypto';
import type { Database } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { ReadSummary, Reading, SourceRow } from '../sources/types.js';
import { fold } from './alias.js';
import { type DraftRow, addDraftRows } from './draft-rows.js';

/** Stores the source's good rows in the draft, and gives their digest. */
export async function storeRows(
  database: Database,
  planId: string,
  reading: Reading,
): Promise<ReadSummary & { digest: string }> {
  const hash = createHash('sha256');
  await writeBehind(reading.batches, (batch) => {
    const owed = batch.filter((row) => row.settled === null);
    const credit = owed.find((row) => row.amountMinor < 0);
    if (credit) throw new Refusal(`Line ${credit.line} is a credit note, which cannot be billed.`);
    if (owed.length === 0) return Promise.resolve();
    const json = JSON.stringify(owed.map(asDraftRow));
    // Without its brackets, so that where a batch ends makes no difference.
    hash.update(json.slice(1, -1)).update(',');
    return addDraftRows(database, planId, json);
  });
  const summary = reading.summary();
  hash.update(JSON.stringify([summary.match, summary.amountBelongsToInvoice]));
  return { ...summary, digest: hash.digest('hex') };
}

function asDraftRow(row: SourceRow): DraftRow {
  return {
    line: row.line,
    label: row.customer,
    folded: fold(row.customer),
    amountMinor: row.amountMinor,
    currency: row.currency,
    details: {
      references: row.reference === null ? undefined : [row.reference],
      description: row.description ?? undefined,
      statementSuffix: row.statementSuffix ?? undefined,
      receiptEmail: row.receiptEmail ?? undefined,
      paymentMethod: row.paymentMethod ?? undefined,
      mandate: row.mandate ?? undefined,
      metadata: Object.keys(row.metadata).length > 0 ? row.metadata : undefined,
    },
  };
}

/** Writes each batch while the next is being fetched. No write is still running when this settles. */
export async function writeBehind<Batch>(
  batches: AsyncIterable<Batch>,
  write: (batch: Batch) => Promise<void>,
): Promise<void> {
  let writing = Promise.resolve();
  try {
    for await (const batch of batches) {
      const previous = writing;
      writing = Promise.allSettled([previous, write(batch)]).then(throwFirstFailure);
      // A failure is heard at the next batch; until then it must not count as unhandled.
      writing.catch(() => undefined);
      await previous;
    }
  } finally {
    await writing;
  }
}

function throwFirstFailure(results: PromiseSettledResult<void>[]): void {
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
