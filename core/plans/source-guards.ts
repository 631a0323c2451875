import { periodEndMs, periodLength, periodStartMs } from '../domain/period.js';
import { findRun, listRuns } from '../ledger/runs.js';
import { formatCount, plural } from '../platform/counts.js';
import type { Queryable } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { type Cause, SUSPECTED_DUPLICATES } from './causes.js';
import type { Draft } from './drafts.js';
import { OVERRIDES } from './guards.js';

/** The signs that a whole source has been billed before, under another name. */

/** Fewer than this can be chance. They are held one by one. */
const FEWEST_SUSPECTS = 3;
/** A period is old once two more have ended, and this long has passed. */
const OLD_AFTER_MS = 14 * DAY_MS;

/** Its other rows are likely the same debts too, at amounts that no guard would know. */
export async function refuseMostlyDuplicates(database: Queryable, draft: Draft): Promise<void> {
  const { rows } = await database.query<{
    cause: Cause;
    lines: number;
    all: number;
    example: string;
  }>(
    `SELECT cause, sum(cardinality(lines))::bigint AS lines, (
         SELECT sum(cardinality(lines))::bigint FROM billonce.plan_bills
         WHERE plan_id = $1 AND amount_minor > 0) AS "all",
       min((reason ->> 'period') || ' (series ' || (reason ->> 'series') || ')') AS example
     FROM billonce.plan_bills WHERE plan_id = $1 AND cause = ANY ($2) AND action = 'insert'
     GROUP BY cause ORDER BY 2 DESC`,
    [draft.planId, SUSPECTED_DUPLICATES],
  );
  const [most] = rows;
  const suspects = rows.reduce((sum, { lines }) => sum + lines, 0);
  if (most === undefined || suspects < FEWEST_SUSPECTS || suspects * 2 <= most.all) return;

  const [sign, otherwise] =
    most.cause === 'look_alike'
      ? [
          'the customer has just been charged the same amount',
          `If all are new debts, give ${OVERRIDES.allowLookAlikes.flag}.`,
        ]
      : [
          'the reference has been billed before',
          'If the source lists old invoices beside new ones, add their issue dates. ' +
            `Only if all are new debts under old references, give ${OVERRIDES.allowReusedReferences.flag}.`,
        ];
  throw new Refusal(
    `Check the period and the series: this source seems to have been billed already${most.example ? `, for ${most.example}` : ''}. ` +
      `For ${formatCount(suspects)} of its ${plural(most.all, 'row')}, ${sign}. Nothing was charged.`,
    [...(await namingNotes(database, draft)), otherwise],
  );
}

/** A slip in the series or the year makes a name that has never been billed. */
export async function namingNotes(database: Queryable, draft: Draft): Promise<string[]> {
  if (await findRun(database, draft)) return [];
  const { series, period } = draft;
  const known = [...new Set((await listRuns(database)).map((run) => run.series))].sort();
  const endMs = periodEndMs(period);
  const isOld = Date.now() > endMs + Math.max(2 * (endMs - periodStartMs(period)), OLD_AFTER_MS);
  return [
    known.length > 0 &&
      !known.includes(series) &&
      `The series ${series} is new. So far there has been: ${known.join(', ')}.`,
    isOld &&
      `The period is old: the ${periodLength(period)} ${period} ended ${plural(Math.floor((Date.now() - endMs) / DAY_MS), 'day')} ago.`,
  ].filter((note) => typeof note === 'string');
}

/** Whether approving the plan would do anything at all. */
export async function changesAnything(database: Queryable, planId: string): Promise<boolean> {
  const { rowCount } = await database.query(
    'SELECT FROM billonce.plan_bills WHERE plan_id = $1 AND action IS NOT NULL LIMIT 1',
    [planId],
  );
  return rowCount === 1;
}
