import { describe, test } from 'vitest';
import { buildPath } from '../support/build.js';
import { runChaos } from './chaos-run.js';
import { reportOf } from './report.js';

const SHORT_RUNS = [
  { batched: true, seed: 1, bills: 200, kills: 4, acts: ['revoke', 'corrected file', 'refund'] },
  { batched: false, seed: 2, bills: 30, kills: 2, acts: ['terminate the run', 'skip'] },
];

// Side by side, since each spends most of its time waiting for a part to come back.
describe.concurrent('while parts are killed and Stripe misbehaves', () => {
  test.for(SHORT_RUNS)(
    'everyone who can pay is charged once (batched: $batched)',
    { timeout: 480_000 },
    async (run, { expect, signal }) => {
      const result = await runChaos({ ...run, build: buildPath(), signal });

      expect(result.findings, reportOf(`Seed ${run.seed}`, result)).toEqual([]);
      const { kills, blows, 'bills ended': ended } = result.counts;
      expect(Object.values(kills).reduce((sum, count) => sum + count)).toBe(run.kills);
      expect(blows['with a charge in flight']).toBeGreaterThan(0);
      expect(result.counts.messages.received).toBeGreaterThan(0);
      expect(ended.paid).toBeGreaterThan(run.bills / 2);
    },
  );
});
