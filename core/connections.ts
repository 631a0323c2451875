import type { Client } from '@temporalio/client';
import { ensureServices } from '../embedded/services.js';
import { type VaultClient, VaultError } from '../vault/client.js';
import type { VaultInfo } from '../vault/protocol.js';
import type { CallOptions } from './call.js';
import type { Context } from './context.js';
import { openBillStore } from './ledger/bill-store.js';
import { ledgerSchema } from './ledger/schema.js';
import { type Database, type DatabaseOptions, openDatabase } from './platform/database.js';
import { Refusal, withCode } from './platform/errors.js';
import { requireSchema } from './platform/migrations.js';
import { type Environment, type Settings, required } from './platform/settings.js';
import { confirmAccount } from './reconciliation/account.js';
import { temporalAnswers } from './runs/workflow.js';
import type { Gateway } from './stripe/gateway.js';
import { userWithToken } from './users/credentials.js';
import type { User } from './users/queries.js';
import { vaultOf } from './vault.js';

export type Service = Parameters<typeof ensureServices>[0][number];

export const EVERY_SERVICE: readonly Service[] = ['database', 'temporal', 'vault', 'worker'];

/** All bills share these statements, so a short timeout keeps one that hangs from blocking them. */
const BILL_STORE_POOL: DatabaseOptions = { max: 4, query_timeout: 15_000 };
/** Under the five seconds for which `DROP DATABASE` waits for other sessions to end. */
const KEEP_IDLE_MS = 3000;

/** The ledger, and whatever else a task needs. The heavy SDKs load only if they are asked for. */
export class Connections {
  readonly database: Database;
  readonly #billDatabase: Database;
  #gateway?: Promise<Gateway>;
  #temporal?: Promise<Client>;
  #temporalClient?: Client;

  constructor(
    readonly settings: Settings,
    readonly environment: Environment,
    databaseOptions: DatabaseOptions = {},
  ) {
    const url = required(settings, 'DATABASE_URL');
    this.database = openDatabase(url, databaseOptions);
    const { allowExitOnIdle } = databaseOptions;
    this.#billDatabase = openDatabase(url, { ...BILL_STORE_POOL, allowExitOnIdle });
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

  async context(): Promise<Context> {
    const { settings, database, vault } = this;
    const gateway = await this.gateway();
    return { settings, database, vault, gateway, bills: openBillStore(this.#billDatabase) };
  }

  /** Rejects if Temporal is down. Use cases ask first, so that an outage leaves nothing half done. */
  temporal(): Promise<Client> {
    return (this.#temporal ??= this.#reachTemporal().catch((error: unknown) => {
      throw withCode(error, 'temporal_unavailable');
    }));
  }

  /** Makes the next `temporal()` find out afresh whether Temporal answers. */
  recheckTemporal(): void {
    this.#temporal = undefined;
  }

  async #reachTemporal(): Promise<Client> {
    // Without an address, the SDK would call whatever listens on Temporal's usual port.
    if (this.settings.TEMPORAL_ADDRESS === undefined) throw new Error('Temporal is not running');
    const earlier = this.#temporalClient;
    if (earlier && (await temporalAnswers(earlier))) return earlier;
    this.#temporalClient = undefined;
    await earlier?.connection.close();
    const { connectToTemporal } = await import('./platform/temporal.js');
    return (this.#temporalClient = await connectToTemporal(this.settings, this.environment));
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      this.database.end(),
      this.#billDatabase.end(),
      this.#gateway?.then((gateway) => gateway.close()),
      Promise.allSettled([this.#temporal]).then(() => this.#temporalClient?.connection.close()),
    ]);
  }
}

/**
 * Connections that earlier calls have finished with. A call has its set to itself, so that a stop
 * never queues behind a long report or approval.
 */
const idle = new Map<Connections, { key: string; expiry: NodeJS.Timeout }>();

function closeIdle(connections: Connections): void {
  clearTimeout(idle.get(connections)?.expiry);
  idle.delete(connections);
  void connections.close();
}

// Idle connections do not keep the process alive. Closing them spares the servers' logs a warning.
process.on('beforeExit', () => [...idle.keys()].forEach(closeIdle));

function takeIdle(key: string): Connections | undefined {
  const [connections, entry] = [...idle].findLast(([, each]) => each.key === key) ?? [];
  if (connections === undefined) return undefined;
  clearTimeout(entry?.expiry);
  idle.delete(connections);
  connections.recheckTemporal();
  return connections;
}

/**
 * Starts the embedded services that `needs` lacks, connects to the ledger, and checks any token.
 * A stop needs no token, so a dead one in the environment does not stand in its way.
 */
export async function withConnections<Result>(
  needs: readonly Service[],
  { environment = process.env, token: given }: CallOptions,
  work: (connections: Connections, user: User | undefined) => Promise<Result>,
  { isStop = false } = {},
): Promise<Result> {
  const settings = await ensureServices(needs, environment);
  // The settings hold the addresses, so a service that has moved gets new connections.
  const key = JSON.stringify([settings, environment]);
  const connections =
    takeIdle(key) ?? new Connections(settings, { ...environment }, { allowExitOnIdle: true });
  try {
    await requireSchema(connections.database, ledgerSchema);
    const token = given ?? settings.BILLONCE_TOKEN;
    const user = token === undefined ? undefined : await userWithToken(connections.database, token);
    const mayBeDead = isStop && given === undefined;
    if (token !== undefined && user === undefined && !mayBeDead) {
      throw new Refusal(
        'That token is unknown, expired or revoked. Sign in again, or set BILLONCE_TOKEN to a new one.',
        [],
        'unauthenticated',
      );
    }
    const result = await work(connections, user);
    idle.set(connections, {
      key,
      expiry: setTimeout(closeIdle, KEEP_IDLE_MS, connections).unref(),
    });
    return result;
  } catch (error) {
    // They may be what failed, or still be in use by the rest of the failed work.
    await connections.close();
    throw error;
  }
}

/** Refuses a Stripe key that is rejected, or that is for another account than the ledger's. */
export async function checkAccount(connections: Connections): Promise<VaultInfo> {
  const { database, vault } = connections;
  const info = await vault.info().catch((error: unknown) => {
    const rejected = error instanceof VaultError && error.code === 'stripe_key_rejected';
    throw rejected ? new Refusal(error.message, [], 'stripe_key_rejected') : error;
  });
  await confirmAccount(database, info, () => connections.gateway());
  return info;
}
