import type { RunName } from '../domain/run.js';
import { findRun } from '../ledger/runs.js';
import { totalsOf } from '../ledger/totals.js';
import type { Cause } from '../plans/causes.js';
import type { PlanSummary } from '../plans/plan-summary.js';
import { plural } from '../platform/counts.js';
import type { Queryable } from '../platform/database.js';

/** With more of its bills in doubt, it is the source that is suspect. One bill never makes it so. */
const TOLERATED_SHARE = 0.2;

/** These say nothing of the source's other rows. Every other cause is a doubt about a debt. */
const FAULTS_OF_ONE_ROW = new Set<Cause>([
  'no_match',
  'several_matches',
  'deleted',
  'above_maximum',
  'no_method',
]);

/** Why a plan's holds should keep the rest of it waiting, if they should. */
export function holdsProblem({ cannotCharge, toCharge }: PlanSummary): string | undefined {
  const doubts = cannotCharge.filter(({ cause }) => !FAULTS_OF_ONE_ROW.has(cause));
  const held = doubts.reduce((sum, { bills }) => sum + bills, 0);
  const all = cannotCharge.reduce((sum, { bills }) => sum + bills, toCharge.bills);
  if (held <= Math.max(1, all * TOLERATED_SHARE)) return undefined;
  const holds = doubts.map(({ cause, bills }) => `${plural(bills, 'bill')} (${cause})`);
  return `much of the plan is held: ${holds.join(', ')} of ${all}`;
}

/** Read from the run, since an approval may hold more than its plan did. */
export async function describeHeld(
  database: Queryable,
  name: RunName,
): Promise<string | undefined> {
  const run = await findRun(database, name);
  const held = run && (await totalsOf(database, run)).counts.held;
  return held
    ? `${plural(held, 'bill')} held for an operator, and the rest going ahead`
    : undefined;
}
