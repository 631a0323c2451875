import type { VaultClient } from '../vault/client.js';
import type { RunName } from './domain/run.js';
import type { BillStore } from './ledger/bill-store.js';
import type { Database } from './platform/database.js';
import type { Settings } from './platform/settings.js';
import type { Gateway } from './stripe/gateway.js';

/** The three records of a payment, which must agree: the ledger, the vault and Stripe. */
export interface Context {
  settings: Settings;
  database: Database;
  bills: BillStore;
  vault: VaultClient;
  gateway: Gateway;
}

export interface WorkerContext extends Context {
  /** Has a run's workflow read the ledger again, and starts it if none is open. */
  wake: (run: RunName) => Promise<void>;
  /** Aborted when the worker is told to stop: finish what is in flight, and start nothing more. */
  stopping: AbortSignal;
}

/** How many bills are checked against Stripe at once. The vault paces the reads. */
export const LOOKS_AT_ONCE = 10;
