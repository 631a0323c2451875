import type { Queryable } from '../platform/database.js';
import { MINUTE_MS, SECOND_MS } from '../platform/duration.js';

/** How long a first try at every bill takes, in one mode. */
export interface RunTime {
  durationMs: number;
  billsPerSecond: number;
  /**
   * `measured` in this ledger's latest sizeable run of that mode, or else `assumed`. With `stripe`,
   * the rate that is set for Stripe is lower than that.
   */
  basis: 'measured' | 'assumed' | 'stripe';
}

export interface RunTimes {
  /** With a child workflow for each bill, where Temporal is often the limit. */
  unbatched: RunTime;
  batched: RunTime;
  /** The period's run is batched already, and an approval leaves it so. */
  isBatched: boolean;
  /** It is not, and would take a good deal less time if it were. */
  batchingHelps: boolean;
}

/** Bills a second. The first is what a Temporal under emulation manages, on two processors. */
const ASSUMED_RATES = { unbatched: 3, batched: 50 };
const BILLS_SAMPLED = 1_000;
/** A smaller run is mostly its start and its end. */
const FEWEST_BILLS = 50;
const RUNS_TRIED = 3;
/** A longer wait between two first tries was a pause, an outage or a later approval. */
const LONGEST_GAP = '30 seconds';

export async function estimateRunTimes(
  database: Queryable,
  { bills, stripeRate, isBatched }: { bills: number; stripeRate: number; isBatched: boolean },
): Promise<RunTimes> {
  async function estimate(mode: keyof typeof ASSUMED_RATES): Promise<RunTime> {
    const measured = await measuredRate(database, mode === 'batched');
    const ownRate = measured ?? ASSUMED_RATES[mode];
    const billsPerSecond = Math.min(ownRate, stripeRate);
    const basis = stripeRate <= ownRate ? 'stripe' : measured ? 'measured' : 'assumed';
    return { durationMs: Math.ceil(bills / billsPerSecond) * SECOND_MS, billsPerSecond, basis };
  }
  const [unbatched, batched] = [await estimate('unbatched'), await estimate('batched')];
  const savedMs = unbatched.durationMs - batched.durationMs;
  const batchingHelps = !isBatched && savedMs >= Math.max(MINUTE_MS, unbatched.durationMs / 3);
  return { unbatched, batched, isBatched, batchingHelps };
}

/** From the first tries of a run's first bills, so that it costs the same for any size of run. */
async function measuredRate(database: Queryable, batched: boolean): Promise<number | undefined> {
  const { rows } = await database.query<{ rate: number }>(
    `SELECT round(gaps / seconds, 2)::float8 AS rate FROM (
       SELECT id FROM billonce.runs WHERE batched = $1
         AND (SELECT sum(bills) FROM billonce.tallies WHERE run_id = id AND billonce.was_paid(status)) >= $3
       ORDER BY id DESC LIMIT $4
     ) AS latest, LATERAL (
       SELECT count(*) AS gaps, extract(epoch FROM sum(gap)) AS seconds FROM (
         SELECT at - lag(at) OVER (ORDER BY at) AS gap FROM (
           SELECT (SELECT min(at) FROM billonce.bill_history
             WHERE bill_key = key AND from_status = 'pending'
               AND (billonce.is_in_flight(to_status) OR to_status = 'paid')) AS at
           FROM billonce.bills WHERE run_id = latest.id ORDER BY seq LIMIT $2
         ) AS tries
       ) AS tries WHERE gap <= $5
     ) AS sample
     WHERE gaps + 1 >= $3 AND seconds > 0 ORDER BY id DESC LIMIT 1`,
    [batched, BILLS_SAMPLED, FEWEST_BILLS, RUNS_TRIED, LONGEST_GAP],
  );
  return rows[0]?.rate;
}
