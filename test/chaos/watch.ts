import { findRun } from '../../core/ledger/runs.js';
import { totalsOf } from '../../core/ledger/totals.js';
import { answerDeclines, canPay } from './customers.js';
import { type Scene, pause, query } from './scene.js';

export const WATCH_EVERY_MS = 1000;

export class NoConvergence extends Error {}

/** Plays the customers, keeps the scene's view of the run fresh, and throws if it stands still. */
export async function watch(scene: Scene, patienceMs: number) {
  const { installation, journal, customers } = scene;
  const answer = answerDeclines(installation.stripe, customers);
  const seen = new Set<string>();
  for (let movedAtMs = Date.now(); ; await pause(scene, WATCH_EVERY_MS)) {
    await answer();
    const progress = await progressOf(scene).catch(() => undefined);
    if (progress) {
      const { state, counts } = progress;
      Object.assign(scene, { state, counts, allTried: state === 'active' && !counts.pending });
    }
    // Going round in circles is not moving.
    const view = JSON.stringify([scene.state, scene.counts]);
    const moment = JSON.stringify([view, journal.counts.kills, journal.counts.operator]);
    if (!seen.has(moment)) {
      seen.add(moment);
      movedAtMs = Date.now();
      journal.note(view);
    } else if (Date.now() - movedAtMs > patienceMs) {
      throw new NoConvergence(`nothing moved for ${patienceMs / 1000} s: ${view}`);
    }
  }
}

async function progressOf({ installation, run }: Scene) {
  const { database } = installation.connections;
  const found = await findRun(database, run);
  return found && { state: found.state, ...(await totalsOf(database, found)) };
}

/** Only those who cannot pay, and rows that were set aside for a person, are still open. */
export async function isQuiet(scene: Scene) {
  await pause(scene, WATCH_EVERY_MS / 2);
  if (scene.state !== 'active' || !scene.allTried) return false;
  const open = await query(
    scene,
    `SELECT customer, status = 'needs_customer' AND closing IS NULL AS waits
     FROM billonce.bills WHERE due_at IS NOT NULL AND NOT set_aside
     UNION ALL SELECT NULL, false FROM billonce.refunds WHERE due_at IS NOT NULL`,
  );
  const willPay = new Set(scene.customers.filter(canPay).map(({ id }) => id));
  return open.every(({ customer, waits }) => waits && !willPay.has(customer));
}
