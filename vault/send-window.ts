import { setTimeout as sleep } from 'node:timers/promises';

/**
 * A request may be written to Stripe only this long after its replica asked whether the key was
 * good. Later than that, the replica must ask again. So a revoke that outwaits the window has
 * stopped every replica, without having to reach any of them.
 */
export const SEND_WINDOW_MS = 300;

/** For the last request that made it into the window to leave its machine. */
const MARGIN_MS = 150;

export function outwaitSendWindow(): Promise<void> {
  return sleep(SEND_WINDOW_MS + MARGIN_MS);
}
