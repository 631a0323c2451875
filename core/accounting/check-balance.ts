import { setTimeout as sleep } from 'node:timers/promises';
import type { Queryable } from '../platform/database.js';
import { PAYMENTS_BALANCE, readBalance } from '../stripe/balance.js';
import { type Copying, copyNewTransactions } from './copy-transactions.js';

/** How far back a difference is looked for, step by step. The last step is the whole account. */
const LOOK_BACKS = ['2 hours', '7 days', '90 days', '100 years'];
/** A currency whose balance moves during this many rounds is left unchecked. */
const MOVING_ROUNDS = 5;
/** Stripe does not promise that its balance and its lists change in the same instant. */
const PAUSE_MS = 500;

interface Comparison {
  currency: string;
  /** Stripe's balance less the sum of the copy. Null if money moved, so that nothing can be said. */
  differenceMinor: number | null;
  /** What an earlier search of the whole account left unexplained. */
  knownMinor: number;
}

/**
 * Brings the copy up to date, and compares its sum with the balance that Stripe reports. A new
 * difference is recorded only if it outlasts a reading of the whole account, and then stands still.
 */
export async function copyAndCheckBalance(copying: Copying): Promise<void> {
  const lookBacks = [...LOOK_BACKS];
  const checked = new Set<string>();
  let lookBack: string | undefined;
  let afterSearch: Comparison[] = [];
  for (let movingRounds = 0; movingRounds < MOVING_ROUNDS;) {
    const compared = await compare(copying, lookBack);
    const open: Comparison[] = [];
    for (const each of compared.filter(({ currency }) => !checked.has(currency))) {
      const earlier = afterSearch.find(({ currency }) => currency === each.currency);
      const conclusive = [0, each.knownMinor, earlier?.differenceMinor];
      if (each.differenceMinor !== null && conclusive.includes(each.differenceMinor)) {
        await record(copying.database, each);
        checked.add(each.currency);
      } else open.push(each);
    }
    if (open.length === 0) return;

    const differs = open.some(({ differenceMinor }) => differenceMinor !== null);
    const hasSearchedAll = lookBacks.length === 0;
    lookBack = differs ? lookBacks.shift() : undefined;
    if (lookBack === undefined) movingRounds++;
    if (hasSearchedAll) {
      afterSearch = open;
      await sleep(PAUSE_MS);
    }
  }
}

/** Stripe cannot give its balance and its list as of one instant, so the list is read between two balances. */
async function compare(copying: Copying, lookBack?: string): Promise<Comparison[]> {
  const before = await readBalance(copying.gateway);
  await copyNewTransactions(copying, lookBack);
  const { rows } = await copying.database.query<{
    currency: string;
    sumMinor: number;
    knownMinor: number;
  }>(
    `SELECT currency, coalesce(sum_minor, 0)::bigint AS "sumMinor", coalesce(difference_minor, 0) AS "knownMinor"
     FROM billonce.balance_checks FULL JOIN (
       SELECT currency, sum(amount_minor - fee_minor) AS sum_minor FROM billonce.balance_sums
       WHERE balance_type = $1 GROUP BY currency
     ) AS sums USING (currency)`,
    [PAYMENTS_BALANCE],
  );
  const after = await readBalance(copying.gateway);

  const copied = new Map(rows.map((row) => [row.currency, row]));
  return [...new Set([...copied.keys(), ...after.keys()])].map((currency) => {
    const { sumMinor = 0, knownMinor = 0 } = copied.get(currency) ?? {};
    const first = (before.get(currency) ?? 0) - sumMinor;
    const last = (after.get(currency) ?? 0) - sumMinor;
    const differenceMinor = first === 0 || last === 0 ? 0 : first === last ? last : null;
    return { currency, differenceMinor, knownMinor };
  });
}

async function record(database: Queryable, comparison: Comparison): Promise<void> {
  await database.query(
    `INSERT INTO billonce.balance_checks VALUES ($1, now(), $2) ON CONFLICT (currency)
     DO UPDATE SET checked_at = excluded.checked_at, difference_minor = excluded.difference_minor`,
    [comparison.currency, comparison.differenceMinor],
  );
}
