import type { Connections } from './connections.js';

export async function ensurePoller(connections: Connections): Promise<void> {
  await connections.temporal();
}
