import { setTimeout as sleep } from 'node:timers/promises';
import type { RunName } from '../../core/domain/run.js';
import type { startMailbox } from '../support/mailbox.js';
import type { Revocation } from './audit.js';
import type { Customer } from './customers.js';
import type { Installation } from './installation.js';
import type { Journal } from './journal.js';

/** What the saboteur, the operator and the audit share. */
export interface Scene {
  run: RunName;
  batched: boolean;
  installation: Installation;
  journal: Journal;
  mailbox: Awaited<ReturnType<typeof startMailbox>>;
  customers: Customer[];
  revocations: Revocation[];
  /** The run's state and its bills by status, when they were last looked at. */
  state?: string;
  counts?: Record<string, number>;
  /** No bill is waiting for its first try, so there is no more progress to wait for. */
  allTried: boolean;
  /** Aborted on Ctrl-C, and when the run has stood still for too long. */
  signal: AbortSignal;
}

const LOOK_EVERY_MS = 100;

export const pause = ({ signal }: Scene, durationMs: number) => sleep(durationMs, null, { signal });

/** The first truthy answer of `check`, or nothing once the time is up. */
export async function until<Answer>(
  scene: Scene,
  check: () => Answer | Promise<Answer>,
  timeoutMs = Infinity,
) {
  for (const giveUpAtMs = Date.now() + timeoutMs; Date.now() < giveUpAtMs;) {
    const answer = await check();
    if (answer) return answer;
    await pause(scene, LOOK_EVERY_MS);
  }
  return undefined;
}

/** Repeats a look at PostgreSQL or Temporal until that part is back. */
export async function onceItAnswers<Answer>(scene: Scene, ask: () => Promise<Answer>) {
  const attempt = () =>
    ask().then(
      (answer) => ({ answer }),
      () => pause(scene, 5 * LOOK_EVERY_MS),
    );
  return (await until(scene, attempt)).answer;
}

export async function query(scene: Scene, sql: string) {
  const { database } = scene.installation.connections;
  return (await onceItAnswers(scene, () => database.query(sql))).rows;
}
