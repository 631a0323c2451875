import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type RunOverview, type RunProgress, readRunOverview } from '../../core/index.js';
import type { Visit } from '../route.js';

/** The charts take a reading of the whole run, so a page shows the last one while the next is made. */

export interface Reading {
  overview?: RunOverview;
  /** The running totals when that overview was begun. */
  totals?: RunProgress['totals'];
  hasFailed?: boolean;
  underWay?: Promise<void>;
  restUntilMs: number;
}

const PATIENCE_MS = 80;
/** A slow reading is followed by a rest this many times as long, so that watching never slows a run. */
const REST_FACTOR = 20;
const QUICK_MS = 500;

/** By console, and then by the run's id. */
const readings = new WeakMap<object, Map<number, Reading>>();

/** `progress` is the proof that the visitor may read the run. */
export async function latestOverview(
  { run, totals }: RunProgress,
  call: Visit['call'],
): Promise<Pick<Reading, 'overview' | 'hasFailed'> & { isCurrent: boolean }> {
  const ofConsole = readings.get(call.environment) ?? new Map<number, Reading>();
  const reading = ofConsole.get(run.id) ?? { restUntilMs: 0 };
  readings.set(call.environment, ofConsole.set(run.id, reading));

  async function read(): Promise<void> {
    const startMs = performance.now();
    const overview = await readRunOverview(run, call).catch(() => undefined);
    const tookMs = performance.now() - startMs;
    Object.assign(reading, overview && { overview, totals }, {
      hasFailed: !overview,
      underWay: undefined,
      restUntilMs: tookMs < QUICK_MS ? 0 : performance.now() + REST_FACTOR * tookMs,
    });
  }
  if (!reading.underWay && performance.now() >= reading.restUntilMs) {
    reading.underWay = read();
    await Promise.race([reading.underWay, sleep(PATIENCE_MS)]);
  }
  return { ...reading, isCurrent: isDeepStrictEqual(reading.totals, totals) };
}
