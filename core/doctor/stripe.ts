import { type FindsObject, describeAccount, refuseOtherAccount } from '../ledger/account.js';
import type { Database } from '../platform/database.js';
import { singleUseKey } from '../stripe/idempotency-key.js';
import type { VaultClient } from '../../vault/client.js';
import { type KeySecret, REFUSAL_HEADER, type VaultInfo } from '../../vault/protocol.js';
import { type Examination, TIMEOUT_MS, type Verdict, failed, ok, warning } from './examination.js';

interface Probe {
  permission: string;
  method: 'GET' | 'POST';
  path: string;
  form?: Record<string, string>;
  /** The status that shows the key to have the permission. */
  allowed: number;
}

function listing(name: string): Probe {
  return { permission: `read ${name}`, method: 'GET', path: `/v1/${name}?limit=1`, allowed: 200 };
}

const REQUIRED: Probe[] = [
  ...['customers', 'payment_intents', 'charges', 'refunds', 'disputes', 'events'].map(listing),
  // A write to something that does not exist changes nothing, but still needs the permission.
  {
    permission: 'write payment_intents',
    method: 'POST',
    path: '/v1/payment_intents/pi_billonceDoctor/cancel',
    allowed: 404,
  },
];

const ADVISED: Probe[] = [
  // Without it, billonce charges default methods only, and cannot tell one card from another.
  {
    permission: 'read payment_methods',
    method: 'GET',
    path: '/v1/payment_methods/pm_billonceDoctor',
    allowed: 404,
  },
  // Without these, a plan cannot see what Stripe is itself collecting.
  ...['invoices', 'subscriptions'].map(listing),
  // Without these, there are no books.
  { permission: 'read balance', method: 'GET', path: '/v1/balance', allowed: 200 },
  {
    ...listing('balance_transactions'),
    path: '/v1/balance_transactions?limit=1&expand[]=data.source',
  },
  listing('payouts'),
];

/** In order: the vault lets a session through only once it has read the configuration. */
const PORTAL: Probe[] = [
  listing('billing_portal/configurations'),
  {
    permission: 'write billing_portal/sessions',
    method: 'POST',
    path: '/v1/billing_portal/sessions',
    form: {
      customer: 'cus_billonceDoctor',
      configuration: 'bpc_billonceDoctor',
      'flow_data[type]': 'payment_method_update',
      'after_expiration[type]': 'customer_login',
      'after_expiration[customer_login][expires_at]': '1',
    },
    allowed: 400,
  },
];

const GRANT_PERMISSIONS =
  "Grant these in Stripe's Dashboard, under API keys, or restart the vault with another key.";

/** Gives the status of Stripe's answer. */
type Ask = (request: Omit<Probe, 'allowed'>) => Promise<number>;

export async function examineStripe(
  exam: Examination,
  vault: VaultClient,
  vaultUrl: string,
  ledger: Promise<Database | undefined>,
  mailIsOn: boolean,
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
  const ask = askingThrough(vault, vaultUrl);
  await exam.check('stripe permissions', () => judgePermissions(ask));
  await exam.check('customer portal', () => judgePortal(ask, mailIsOn));
  const database = await ledger;
  if (database)
    await exam.check('stripe account', async () => judgeAccount(database, await asking, ask));
}

async function judgeAccount(database: Database, info: VaultInfo, ask: Ask): Promise<Verdict> {
  const finds: FindsObject = async (kind, id) => {
    const path = `/v1/${kind}/${encodeURIComponent(id)}`;
    const status = await ask({ permission: `read ${kind}`, method: 'GET', path });
    if (status === 200 || status === 404) return status === 200;
    throw new Error(`Stripe answered ${status} when asked to read ${kind}`);
  };
  await refuseOtherAccount(database, info, finds);
  return ok(describeAccount(info));
}

async function lacking(ask: Ask, probe: Probe): Promise<string[]> {
  const status = await ask(probe);
  if (status === probe.allowed) return [];
  if (status === 401 || status === 403) return [probe.permission];
  throw new Error(`Stripe answered ${status} when asked to ${probe.permission}`);
}

async function judgePortal(ask: Ask, mailIsOn: boolean): Promise<Verdict> {
  for (const probe of PORTAL) {
    const [missing] = await lacking(ask, probe);
    if (missing === undefined) continue;
    return (mailIsOn ? failed : warning)(
      `the key may not ${missing}, so no customer can be given a link`,
      "Let the key write Customer portal, in Stripe's Dashboard under API keys.",
    );
  }
  return ok('the key may make links');
}

async function judgePermissions(ask: Ask): Promise<Verdict> {
  const probes = [...REQUIRED, ...ADVISED];
  const missing = (await Promise.all(probes.map((probe) => lacking(ask, probe)))).flat();
  if (missing.length === 0) {
    return ok('may read what billonce reads, and write PaymentIntents; refunding is not tried');
  }
  const verdict = REQUIRED.some(({ permission }) => missing.includes(permission))
    ? failed
    : warning;
  return verdict(`the key may not ${missing.join(', ')}`, GRANT_PERMISSIONS);
}

/** Under the reader's key, so no fault here could move money. */
function askingThrough(vault: VaultClient, vaultUrl: string): Ask {
  let minting: Promise<KeySecret> | undefined;
  return async ({ permission, method, path, form }) => {
    const { vault_key } = await (minting ??= vault.mintReaderKey());
    const { status, headers, body } = await fetch(vaultUrl.replace(/\/+$/, '') + path, {
      method,
      body: form && new URLSearchParams(form),
      headers: {
        authorization: `Bearer ${vault_key}`,
        ...(method === 'POST' && { 'idempotency-key': singleUseKey('doctor') }),
      },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await body?.cancel();
    const refusal = headers.get(REFUSAL_HEADER);
    if (refusal !== null) throw new Error(`the vault refused to ${permission} (${refusal})`);
    return status;
  };
}
