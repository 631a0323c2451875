import { randomBytes } from 'node:crypto';
import { describeAccount, refuseOtherAccount } from '../../ledger/account.js';
import { idempotencyKey } from '../../payments/idempotency-key.js';
import type { Database } from '../../platform/database.js';
import type { VaultClient } from '../../vault/client.js';
import { REFUSAL_HEADER, type VaultInfo } from '../../vault/protocol.js';
import { type Examination, PATIENCE_MS, type Verdict, failed, ok } from './examination.js';

interface Probe {
  permission: string;
  method: 'GET' | 'POST';
  path: string;
  /** The status that shows the key to have the permission. */
  allowed: number;
}

const PROBES: Probe[] = [
  ...['customers', 'payment_intents', 'charges', 'refunds', 'disputes', 'events'].map(
    (name): Probe => ({
      permission: `read ${name}`,
      method: 'GET',
      path: `/v1/${name}?limit=1`,
      allowed: 200,
    }),
  ),
  // A write to something that does not exist changes nothing, but still needs the permission.
  {
    permission: 'write payment_intents',
    method: 'POST',
    path: '/v1/payment_intents/pi_billonceDoctor/cancel',
    allowed: 404,
  },
];

export async function examineStripe(
  exam: Examination,
  vault: VaultClient,
  vaultUrl: string,
  ledger: Promise<Database | undefined>,
): Promise<void> {
  const asking = vault.info();
  const known = await exam.check(
    'stripe key',
    async () => {
      const { livemode, api_base } = await asking;
      return ok(`${livemode ? 'live' : 'test'} mode, at ${api_base}`);
    },
    "Check the vault's STRIPE_SECRET_KEY and STRIPE_API_BASE, and that it can reach Stripe.",
  );
  if (!known) return;
  await exam.check('stripe permissions', () => judgePermissions(vault, vaultUrl));
  const database = await ledger;
  if (database)
    await exam.check('stripe account', async () => judgeAccount(database, await asking));
}

async function judgeAccount(database: Database, info: VaultInfo): Promise<Verdict> {
  await refuseOtherAccount(database, info);
  return ok(describeAccount(info));
}

/** Under the key that only reads and cancels, so no fault here could move money. */
async function judgePermissions(vault: VaultClient, vaultUrl: string): Promise<Verdict> {
  const { vault_key } = await vault.mintReaderKey();
  const key = idempotencyKey(randomBytes(16).toString('hex'), 'cancel', 'doctor');

  async function lacking({ permission, method, path, allowed }: Probe): Promise<string[]> {
    const { status, headers, body } = await fetch(vaultUrl.replace(/\/+$/, '') + path, {
      method,
      headers: {
        authorization: `Bearer ${vault_key}`,
        ...(method === 'POST' && { 'idempotency-key': key }),
      },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    await body?.cancel();
    const refusal = headers.get(REFUSAL_HEADER);
    if (refusal !== null) throw new Error(`the vault refused to ${permission} (${refusal})`);
    if (status === allowed) return [];
    if (status === 401 || status === 403) return [permission];
    throw new Error(`Stripe answered ${status} when asked to ${permission}`);
  }

  const missing = (await Promise.all(PROBES.map(lacking))).flat();
  return missing.length === 0
    ? ok('may read what billonce reads, and write PaymentIntents; refunding is not tried')
    : failed(
        `the key may not ${missing.join(', ')}`,
        "Grant these in Stripe's Dashboard, under API keys, or restart the vault with another key.",
      );
}
