import type { Queryable } from '../../platform/database.js';
import type { Run } from '../runs.js';

const WINDOW = `interval '30 seconds'`;
/** A fast run is judged by its latest tries alone, so that the cost is the same at any rate. */
const MOST_TRIES = 2000;

/** Bills that have lately had their first try, per second. Zero if none has. */
export async function firstTriesPerSecond(database: Queryable, run: Run): Promise<number> {
  const { rows } = await database.query<{ rate: number }>(
    `SELECT count(*) / greatest(1e-3, extract(epoch FROM clock_timestamp() - min(at)),
         -- A few tries in the last instant are not a rate.
         (count(*) < ${MOST_TRIES})::integer)::float8 AS rate
     FROM (
       SELECT bill_key, at FROM billonce.bill_history
       WHERE from_status = 'pending' AND at > now() - ${WINDOW} ORDER BY at DESC LIMIT ${MOST_TRIES}
     ) AS latest
     WHERE (SELECT run_id FROM billonce.bills WHERE key = bill_key) = $1`,
    [run.id],
  );
  return rows[0]?.rate ?? 0;
}
