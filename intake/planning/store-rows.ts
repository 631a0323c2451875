import { createHash } from 'node:crypto';
import { type DraftRow, addDraftRows } from '../../ledger/plans/draft-rows.js';
import type { Database } from '../../platform/database.js';
import type { ReadSummary, Reading, SourceRow } from '../reading/types.js';
import { fold } from './alias.js';
import { writeBehind } from './write-behind.js';

/** Stores the source's good rows in the draft, and gives their digest. */
export async function storeRows(
  database: Database,
  planId: string,
  reading: Reading,
): Promise<ReadSummary & { digest: string }> {
  const hash = createHash('sha256');
  await writeBehind(reading.batches, (batch) => {
    const json = JSON.stringify(batch.map(asDraftRow));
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
