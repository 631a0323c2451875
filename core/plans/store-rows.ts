import { createHash } from 'node:crypto';
import { referenceHash, unreferencedHash } from '../domain/invoice.js';
import { periodAt } from '../domain/period.js';
import type { RunName } from '../domain/run.js';
import type { Database } from '../platform/database.js';
import type { ReadSummary, Reading, SourceRow } from '../sources/types.js';
import { fold } from './alias.js';
import { type DraftRow, addDraftRows } from './draft-rows.js';

export interface StoredRows extends ReadSummary {
  digest: string;
  settledRows: number;
  notYetDueRows: number;
}

/** Stores the source's good rows in the draft. Their digest also covers the plan's `rules`. */
export async function storeRows(
  database: Database,
  { planId, ...run }: RunName & { planId: string },
  reading: Reading,
  rules: object,
): Promise<StoredRows> {
  const hash = createHash('sha256');
  const today = periodAt(Date.now(), 'day');
  const counts = { settledRows: 0, notYetDueRows: 0 };
  await writeBehind(reading.batches, (batch) => {
    for (const { settled, dueOn, amountMinor } of batch) {
      if (settled) counts.settledRows++;
      else if (dueOn !== null && dueOn > today && amountMinor > 0) counts.notYetDueRows++;
    }
    const json = JSON.stringify(batch.map((row) => asDraftRow(row, run)));
    // Without its brackets, so that where a batch ends makes no difference.
    hash.update(json.slice(1, -1)).update(',');
    return addDraftRows(database, planId, json);
  });
  const summary = reading.summary();
  hash.update(JSON.stringify([summary.match, summary.amountBelongsToInvoice, rules]));
  return { ...summary, ...counts, digest: hash.digest('hex') };
}

function asDraftRow(row: SourceRow, run: RunName): DraftRow {
  const { line, reference, amountMinor, currency } = row;
  return {
    line,
    label: row.customer,
    folded: fold(row.customer),
    hash: reference === null ? unreferencedHash(run, currency) : referenceHash(reference),
    amountMinor,
    currency,
    details: {
      reference: reference ?? undefined,
      settled: row.settled ?? undefined,
      sourceId: row.sourceId ?? undefined,
      taxMinor: row.taxMinor ?? undefined,
      issuedOn: row.issuedOn ?? undefined,
      dueOn: row.dueOn ?? undefined,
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
