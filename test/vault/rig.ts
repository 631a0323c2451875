import Stripe from 'stripe';
import { expect, onTestFinished } from 'vitest';
import { openDatabase } from '../../core/platform/database.js';
import { createLogger } from '../../core/platform/logger.js';
import { startSimulator } from '../../simulator/server.js';
import { VaultClient } from '../../vault/client.js';
import type { GrantBill, KeyRequest } from '../../vault/protocol.js';
import { type VaultOptions, startVault } from '../../vault/server.js';
import { createMigratedDatabase } from '../support/database.js';

export const STRIPE_KEY = 'sk_test_onlyTheVaultKnowsThis';
export const ADMIN_TOKEN = 'admin-token-for-tests';
export const WORKER_TOKEN = 'worker-token-for-tests';
export const UNPACED = 1_000_000;

const EVERYDAY_ENDPOINTS = [
  '/v1/charges',
  '/v1/refunds',
  '/v1/payment_intents',
  '/v1/payment_intents/:id',
  'POST /v1/payment_intents/:id/confirm',
  'POST /v1/payment_intents/:id/cancel',
];

export type Rig = Awaited<ReturnType<typeof startRig>>;

export const inDays = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString();

export const billFor = (index: number, amount = 1000): GrantBill => ({
  key: `bill${index}`,
  customer: `cus_${index}`,
  amount,
  currency: 'usd',
});

/** The real SDK, pointed at a vault or straight at a simulator. */
export function sdk(url: string, key: string, maxNetworkRetries = 0) {
  const { hostname: host, port } = new URL(url);
  return new Stripe(key, { host, port, protocol: 'http', maxNetworkRetries, telemetry: false }).v1;
}

/** A client that sends exactly what it is told to, once. */
export function caller(url: string, key: string) {
  async function send(method: string, path: string, body?: string, headers = {}) {
    const response = await fetch(url + path, {
      method,
      body,
      headers: {
        authorization: `Bearer ${key}`,
        'content-type': 'application/x-www-form-urlencoded',
        ...headers,
      },
    });
    const refusal = response.headers.get('billonce-refusal');
    return {
      status: response.status,
      headers: response.headers,
      // eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever Stripe may answer
      body: (await response.json().catch(() => ({}))) as any,
      /** The refusal's code, or else the status. */
      outcome: refusal ?? response.status,
    };
  }
  const post = (path: string, idempotencyKey: string, form: Record<string, unknown> = {}) =>
    send('POST', path, new URLSearchParams(form as Record<string, string>).toString(), {
      'idempotency-key': idempotencyKey,
    });
  const create = (bill: GrantBill, idempotencyKey = `${bill.key}:create:1`, more = {}) => {
    const { key, ...terms } = bill;
    const form = { ...terms, 'metadata[billonce_key]': key, ...more };
    return post('/v1/payment_intents', idempotencyKey, form);
  };
  const confirm = (id: string, attempt = 1, payment_method = 'pm_card_visa') =>
    post(`/v1/payment_intents/${id}/confirm`, `confirm:${id}:${attempt}`, {
      payment_method,
      off_session: true,
    });
  return {
    send,
    post,
    create,
    confirm,
    get: (path: string) => send('GET', path),
    cancel: (id: string) => post(`/v1/payment_intents/${id}/cancel`, `cancel:${id}`),
    /** One step. */
    charge: (idempotencyKey: string, customer: string, amount = 1000, more = {}) =>
      post('/v1/payment_intents', idempotencyKey, {
        amount,
        currency: 'usd',
        customer,
        payment_method: 'pm_card_visa',
        confirm: true,
        off_session: true,
        ...more,
      }),
    /** Two steps. */
    async pay(bill: GrantBill, method?: string) {
      const created = await create(bill);
      expect(created.outcome).toBe(200);
      const id: string = created.body.id;
      return { id, ...(await confirm(id, 1, method)) };
    },
  };
}

/** A simulator with customers `cus_0` onwards, a database and a vault, for the current test. */
export async function startRig(options: Partial<VaultOptions> = {}) {
  const simulator = await startSimulator();
  onTestFinished(() => simulator.close());
  await simulator.control.generateCustomers({ count: 200 });
  const databaseUrl = await createMigratedDatabase();
  const database = openDatabase(databaseUrl);
  onTestFinished(() => database.end());

  async function addVault(more: Partial<VaultOptions> = {}) {
    const vault = await startVault({
      databaseUrl,
      stripeKey: STRIPE_KEY,
      stripeApiBase: simulator.url,
      adminToken: ADMIN_TOKEN,
      workerToken: WORKER_TOKEN,
      host: '127.0.0.1',
      port: 0,
      rate: UNPACED,
      upstreamTimeoutMs: 60_000,
      logger: createLogger('vault', 'silent'),
      ...options,
      ...more,
    });
    onTestFinished(async () => {
      await simulator.control.clearFaults();
      await vault.close();
    });
    return vault;
  }

  const vault = await addVault();
  const admin = new VaultClient(vault.url, ADMIN_TOKEN);
  const worker = new VaultClient(vault.url, WORKER_TOKEN);
  return {
    stripeUrl: simulator.url,
    stripe: simulator.control,
    databaseUrl,
    database,
    vault,
    addVault,
    admin,
    worker,

    /** Unless told otherwise, a key with the default policy and a cap that is not in the way. */
    async mint(request: Partial<KeyRequest> = { daily_usd_cap: 1_000_000 }) {
      const key = await admin.mintKey({
        label: 'test',
        allowed_endpoints: EVERYDAY_ENDPOINTS,
        ...request,
      });
      const spent = async () => (await admin.getKey(key.key_id)).spent.usd ?? 0;
      return { ...key, ...caller(vault.url, key.vault_key), spent };
    },

    async grant(bills: GrantBill[], id = 'monthly:2027-01') {
      const kind = id.startsWith('refunds:') ? 'refunds' : 'payments';
      await admin.openGrant(id, { kind, expires_at: inDays(30) });
      await admin.putGrantBills(id, bills);
      const key = await worker.mintGrantKey(id);
      const spent = async () => (await worker.getGrant(id))?.spent.usd ?? 0;
      const standings = async () => (await worker.listGrantBills(id, { limit: 1000 })).data;
      return { id, ...key, ...caller(vault.url, key.vault_key), spent, standings };
    },

    reader: async () => caller(vault.url, (await worker.mintReaderKey()).vault_key),

    /** Moves Stripe's clock on, and makes what the vault has on record as much older. */
    async passHours(hours: number) {
      await simulator.control.advanceClock(hours * 3600);
      await database.query(
        `UPDATE billonce_vault.attempts SET first_sent_at = first_sent_at - interval '${hours}h';
         UPDATE billonce_vault.reservations
         SET reserved_at = reserved_at - interval '${hours}h'`,
      );
    },
  };
}
