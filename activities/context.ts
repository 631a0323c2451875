import type { BillStore } from '../ledger/bill-store.js';
import type { Gateway } from '../payments/gateway.js';
import type { Database } from '../platform/database.js';
import type { Settings } from '../platform/settings.js';
import type { VaultClient } from '../vault/client.js';

/** What activities work with. None of it passes through Temporal. */
export interface ActivityContext {
  settings: Settings;
  database: Database;
  bills: BillStore;
  gateway: Gateway;
  /** Under the worker's token. */
  vault: VaultClient;
  /** Aborted when the worker is told to stop: finish what is in flight, and start nothing more. */
  stopping: AbortSignal;
}
