import type { AttemptRef } from '../domain/bill.js';
import type { RunName } from '../domain/run.js';
import type { AttemptResult } from './collect-bill.js';

export interface DueBill extends AttemptRef {
  seq: number;
  customer: string;
}

/** A range of a run's bills, by position. Those that are due when it is read get an attempt. */
export interface Page extends RunName {
  afterSeq: number;
  throughSeq: number;
  size: number;
  /** More bills may be due beyond it. */
  hasNext: boolean;
  batched: boolean;
  /** How many of its bills may be under way at once. */
  width: number;
  watchDeclines: boolean;
  /** It goes first and alone, until it has shown that declines are not spiking. */
  isSample: boolean;
}

export interface PageEnd {
  runStopped: boolean;
  /** Describes the decline spike, if there was one. The run then pauses for an operator. */
  spike?: string;
}

/** The size of the sample page, and the fewest first tries that a spike is judged on. */
export const FIRST_SLICE = 25;
const SPIKE_WINDOW = 50;
/** Where 15% are declined, chance alone gets this far in fewer than one sample in a million. */
const SPIKE_PERCENT = 60;
/** Once this many are accepted, the rest of a sample cannot make a spike, and need not be waited for. */
const SOUND_SAMPLE = Math.floor((FIRST_SLICE * (100 - SPIKE_PERCENT)) / 100) + 1;

interface PageWork {
  admit: (work: () => Promise<void>) => Promise<void>;
  attemptBill: (bill: DueBill) => Promise<AttemptResult>;
  letNextPageStart: (page: Page) => Promise<void>;
}

/**
 * Attempts each bill, as `admit` allows, until the run is stopped or declines spike. Bills
 * that are not reached stay due.
 */
export async function workThroughPage(
  page: Page,
  bills: DueBill[],
  { admit, attemptBill, letNextPageStart }: PageWork,
): Promise<PageEnd> {
  const end: PageEnd = { runStopped: false };
  const firstTries: AttemptResult['firstTry'][] = [];
  let accepted = 0;

  async function work(bill: DueBill, place: number): Promise<void> {
    if (end.runStopped || end.spike) return;
    // Pages overlap, so that the rate does not dip while this one's last bills finish.
    const isLastToStart = place === bills.length - 1 && !page.isSample;
    const [{ runStopped, firstTry }] = await Promise.all([
      attemptBill(bill),
      startNextPageIf(isLastToStart),
    ]);
    if (runStopped) end.runStopped = true;
    if (!firstTry || !page.watchDeclines) return;
    if (firstTries.push(firstTry) > SPIKE_WINDOW) firstTries.shift();
    end.spike ??= spikeIn(firstTries);
    if (page.isSample && firstTry === 'accepted')
      await startNextPageIf(++accepted === SOUND_SAMPLE);
  }

  async function startNextPageIf(isTime: boolean): Promise<void> {
    if (isTime && page.hasNext) await letNextPageStart(page);
  }

  await Promise.all(bills.map((bill, place) => admit(() => work(bill, place))));
  return end;
}

function spikeIn(firstTries: AttemptResult['firstTry'][]): string | undefined {
  const tried = firstTries.length;
  const refused = firstTries.filter((firstTry) => firstTry === 'refused').length;
  if (tried < FIRST_SLICE || refused * 100 < tried * SPIKE_PERCENT) return undefined;
  return `${refused} of the last ${tried} first tries were declined or rejected`;
}
