import { plural } from '../platform/counts.js';
import { HOUR_MS, MINUTE_MS } from '../platform/duration.js';
import type { RunTime, RunTimes } from './run-time.js';

const BASES: Record<RunTime['basis'], string> = {
  measured: 'as in an earlier run',
  assumed: 'a cautious guess until a run has been measured',
  stripe: "Stripe's pace",
};

/** Sentences on how long a plan's run takes. `howToBatch` starts the one that advises batching. */
export function describeRunTime(times: RunTimes, howToBatch: string): string[] {
  const { unbatched, batched, isBatched, batchingHelps } = times;
  return [
    `The run takes ${describe(isBatched ? batched : unbatched)}.`,
    ...(batchingHelps && !isBatched ? [`${howToBatch}, it takes ${describe(batched)}.`] : []),
  ];
}

function describe({ durationMs, billsPerSecond, basis }: RunTime): string {
  if (durationMs < MINUTE_MS) return 'under a minute';
  const [unitMs, unit] = durationMs < 2 * HOUR_MS ? [MINUTE_MS, 'minute'] : [HOUR_MS, 'hour'];
  const rate = billsPerSecond.toLocaleString('en', { maximumSignificantDigits: 2 });
  return `about ${plural(Math.round(durationMs / unitMs), unit)}, at ${rate} a second (${BASES[basis]})`;
}
