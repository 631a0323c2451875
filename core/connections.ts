import type { Client } from '@temporalio/client';
import { ensureServices } from '../embedded/services.js';
import { VaultClient, VaultError } from '../vault/client.js';
import type { VaultInfo } from '../vault/protocol.js';
import type { Context } from './context.js';
import { openBillStore } from './ledger/bill-store.js';
import { ledgerSchema } from './ledger/schema.js';
import { type Database, type DatabaseOptions, openDatabase } from './platform/database.js';
import { Refusal } from './platform/errors.js';
import { requireSchema } from './platform/migrations.js';
import type { Environment, Settings } from './platform/settings.js';
import { confirmAccount } from './reconciliation/account.js';
import type { Gateway } from './stripe/gateway.js';

export type Service = Parameters<typeof ensureServices>[0][number];

export const EVERY_SERVICE: Service[] = ['database', 'temporal', 'vault', 'worker'];

/** Every bill waits behind the bill store's statements, so one that hangs is soon given up. */
const BILL_STORE_POOL: DatabaseOptions = { max: 4, query_timeout: 15_000 };

/** The ledger, and whatever else a task needs. The heavy SDKs load only if they are asked for. */
export class Connections {
  readonly database: Database;
  readonly #billDatabase: Database;
  #gateway?: Promise<Gateway>;
  #temporal?: Promise<Client>;

  constructor(
    readonly settings: Settings,
    readonly environment: Environment,
    databaseOptions?: DatabaseOptions,
  ) {
    const url = required(settings, 'DATABASE_URL');
    this.database = openDatabase(url, databaseOptions);
    this.#billDatabase = openDatabase(url, BILL_STORE_POOL);
  }

  get vault(): VaultClient {
    return vaultOf(this.settings);
  }

  gateway(): Promise<Gateway> {
    const url = required(this.settings, 'BILLONCE_VAULT_URL');
    return (this.#gateway ??= import('./stripe/gateway.js').then(
      ({ Gateway }) => new Gateway(this.vault, url, this.settings.BILLONCE_STRIPE_TIMEOUT),
    ));
  }

  async books(): Promise<Context> {
    const { settings, database, vault } = this;
    const gateway = await this.gateway();
    return { settings, database, vault, gateway, bills: openBillStore(this.#billDatabase) };
  }

  temporal(): Promise<Client> {
    // Left to itself, the SDK would call whatever listens on Temporal's usual port.
    if (this.settings.TEMPORAL_ADDRESS === undefined) {
      return Promise.reject(new Error('Temporal is not running'));
    }
    return (this.#temporal ??= import('./platform/temporal.js').then(({ connectToTemporal }) =>
      connectToTemporal(this.settings, this.environment),
    ));
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      this.database.end(),
      this.#billDatabase.end(),
      this.#gateway?.then((gateway) => gateway.close()),
      this.#temporal?.then((client) => client.connection.close()),
    ]);
  }
}

/** Under the admin token if there is one, and else under the worker's. */
export function vaultOf(settings: Settings): VaultClient {
  const token = settings.BILLONCE_VAULT_TOKEN ?? settings.BILLONCE_VAULT_WORKER_TOKEN;
  return new VaultClient(
    required(settings, 'BILLONCE_VAULT_URL'),
    token ?? required(settings, 'BILLONCE_VAULT_TOKEN'),
  );
}

/** Starts the embedded services that `needs` lacks, and connects to the ledger. */
export async function withConnections<Result>(
  needs: Service[],
  work: (connections: Connections) => Promise<Result>,
  environment: Environment = process.env,
): Promise<Result> {
  const connections = new Connections(await ensureServices(needs, environment), environment);
  try {
    await requireSchema(connections.database, ledgerSchema);
    return await work(connections);
  } finally {
    await connections.close();
  }
}

/** Refuses a Stripe key that is rejected, or that is for another account than the ledger's. */
export async function checkAccount(connections: Connections): Promise<VaultInfo> {
  const { database, vault } = connections;
  const info = await vault.info().catch((error: unknown) => {
    const rejected = error instanceof VaultError && error.code === 'stripe_key_rejected';
    throw rejected ? new Refusal(error.message) : error;
  });
  await confirmAccount(database, info, () => connections.gateway());
  return info;
}

export function required(
  settings: Settings,
  name: keyof Settings & ('DATABASE_URL' | `TEMPORAL_${string}` | `BILLONCE_VAULT_${string}`),
): string {
  const value = settings[name];
  if (value === undefined) throw new Refusal(`Set ${name}, in the environment or in .env.`);
  return value;
}
