import type { VaultClient } from '../vault/client.js';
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

/** How many bills are looked into at once. The vault paces the reads. */
export const LOOKS_AT_ONCE = 10;
