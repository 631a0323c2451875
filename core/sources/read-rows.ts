import { currencyProblem } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import { Refusal } from '../platform/errors.js';
import { currencyCode } from './currency-marks.js';
import { LIMITS } from './limits.js';
import { openTable } from './open-table.js';
import { RowChecker } from './row-checker.js';
import type { ReadOptions, ReadSummary, Reading, Source, SourceRow } from './types.js';

export type * from './types.js';

/** Nothing is opened until `batches` is iterated, and leaving that loop early closes the source. */
export function readRows(source: Source, options: ReadOptions): Reading {
  let summary: ReadSummary | undefined;

  async function* batches(): AsyncGenerator<SourceRow[]> {
    const problem = options.currency && currencyProblem(currencyCode(options.currency));
    if (problem) throw new Refusal(`--currency: ${problem}.`);
    let checker: RowChecker | undefined;
    let rowCount = 0;
    for await (const batch of openTable(source, options)) {
      rowCount += batch.rows.length;
      if (rowCount > LIMITS.rows) {
        throw new Refusal(`The source has over ${plural(LIMITS.rows, 'row')}. Split it up.`);
      }
      checker ??= new RowChecker(batch, options);
      yield* checker.take(batch);
    }
    if (!checker) throw new Refusal('The source has no rows.');
    yield* checker.end();
    summary = checker.summary();
  }

  return {
    batches: batches(),
    summary() {
      if (!summary) throw new Error('The summary was asked for before every batch was read');
      return summary;
    },
  };
}
