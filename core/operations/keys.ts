import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ensureServices } from '../../embedded/services.js';
import { VaultClient, VaultError } from '../../vault/client.js';
import type {
  AuditEntry,
  Key,
  KeySecret,
  MinorByCurrency,
  PageRequest,
  Page as VaultPage,
} from '../../vault/protocol.js';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  checkRequired,
  showsToken,
} from '../call.js';
import { openDatabase } from '../platform/database.js';
import { parseDurationMs } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from '../users/audit-events.js';
import { checkTokenToStop, withAuthority } from '../users/authority.js';

export interface MintOptions extends CallOptions {
  label: string;
  /** Endpoints, such as `/v1/charges` or `GET /v1/customers/:id`. */
  allow: string[];
  /** Such as `12h`, `30d` or `2027-02-19T23:59:59Z`. By default, `1d`. */
  expires?: string;
  /** In dollars. The other caps are in minor units, by currency. */
  dailyUsdCap?: number;
  cap?: MinorByCurrency;
  customerCap?: MinorByCurrency;
  allowRepeatPayments?: boolean;
  refuseRandomKeys?: boolean;
}

export interface AuditOptions extends PageOptions, CallOptions {
  /** A key's id. */
  key?: string;
  customer?: string;
  only?: 'refused' | 'duplicates';
}

const RECORD_TIMEOUT_MS = 2000;
const CAPS = z.record(z.string(), z.int());

export async function mintKey(options: MintOptions): Promise<Key & KeySecret> {
  const required = { label: z.string(), allow: z.array(z.string()) };
  checkRequired(options, required);
  checkOptions(options, {
    ...required,
    expires: z.string(),
    dailyUsdCap: z.number(),
    cap: CAPS,
    customerCap: CAPS,
    allowRepeatPayments: z.boolean(),
    refuseRandomKeys: z.boolean(),
  });
  const mint = (): Promise<Key & KeySecret> =>
    withVault(options, (vault) =>
      vault.mintKey({
        label: options.label,
        allowed_endpoints: options.allow,
        expires_at: expiryOf(options.expires ?? '1d'),
        daily_usd_cap: options.dailyUsdCap,
        lifetime_caps: options.cap,
        per_customer_caps: options.customerCap,
        allow_repeat_payments: options.allowRepeatPayments,
        refuse_random_idempotency_keys: options.refuseRandomKeys,
      }),
    );
  if (!(await hasLedger(options))) return mint();
  // A key charges with no plan, and so with no second person.
  return withAuthority('admin', ['database'], options, async ({ database }, caller) => {
    const key = await mint();
    await recordAct(database, caller, 'key minted', { subject: key.key_id, detail: key.label });
    return key;
  });
}

export async function listKeys(options: PageOptions & CallOptions = {}): Promise<Page<Key>> {
  checkOptions(options, PAGE_OPTIONS);
  const page = await withVault(options, (vault) => vault.listKeys(pageRequest(options)));
  return pageFrom(page, (key) => key.key_id);
}

export function showKey(keyId: string, options: CallOptions = {}): Promise<Key> {
  checkKeyId(keyId);
  checkOptions(options, {});
  return withVault(options, (vault) => vault.getKey(keyId));
}

export async function revokeKey(keyId: string, options: CallOptions = {}): Promise<Key> {
  checkKeyId(keyId);
  checkOptions(options, {});
  await checkTokenToStop(options);
  const key = await withVault(options, (vault) => vault.revokeKey(keyId));
  // The key is dead, with or without a ledger to record it.
  const recording = withAuthority('stop', [], options, ({ database }, caller) =>
    recordAct(database, caller, 'key revoked', { subject: keyId, detail: key.label }),
  ).catch(() => undefined);
  await Promise.race([recording, sleep(RECORD_TIMEOUT_MS, undefined, { ref: false })]);
  return key;
}

export async function listAudit(options: AuditOptions = {}): Promise<Page<AuditEntry>> {
  checkOptions(options, {
    key: z.string(),
    customer: z.string(),
    only: z.enum(['refused', 'duplicates']),
    ...PAGE_OPTIONS,
  });
  const { key: keyId, customer, only } = options;
  if (keyId !== undefined) checkKeyId(keyId);
  const request = { keyId, customer, only, ...pageRequest(options) };
  const page = await withVault(options, (vault) => vault.listAudit(request));
  return pageFrom(page, (entry) => entry.id);
}

/** The vault also serves alone, and there are then no users and no rule. */
async function hasLedger(options: CallOptions): Promise<boolean> {
  if (showsToken(options)) return true;
  const { DATABASE_URL: url } = await ensureServices(['vault'], options.environment);
  if (url === undefined) return false;
  const database = openDatabase(url);
  const { rowCount } = await database
    .query(
      `SELECT FROM pg_namespace WHERE nspname = 'billonce' AND has_schema_privilege(oid, 'USAGE')`,
    )
    .finally(() => database.end());
  return rowCount === 1;
}

async function withVault<Result>(
  { environment }: CallOptions,
  use: (vault: VaultClient) => Promise<Result>,
): Promise<Result> {
  const settings = await ensureServices(['vault'], environment);
  const { BILLONCE_VAULT_URL: url, BILLONCE_VAULT_TOKEN: token } = settings;
  if (url === undefined || token === undefined) {
    const message = "Set BILLONCE_VAULT_TOKEN to the vault's admin token.";
    throw new Refusal(message, [], 'invalid_settings');
  }
  try {
    return await use(new VaultClient(url, token));
  } catch (error) {
    if (!(error instanceof VaultError) || error.status < 400 || error.status >= 500) throw error;
    throw new Refusal(error.message, [], error.code === 'not_found' ? 'not_found' : 'refused');
  }
}

function pageRequest({ limit = DEFAULT_PAGE_SIZE, after }: PageOptions): PageRequest {
  return { limit, startingAfter: after };
}

function pageFrom<Item>(page: VaultPage<Item>, idOf: (item: Item) => string): Page<Item> {
  const last = page.data.at(-1);
  return { items: page.data, next: page.has_more && last ? idOf(last) : null };
}

/** Keeps a secret that was pasted by mistake out of URLs and logs. */
function checkKeyId(text: string): void {
  if (/^key_[0-9a-f]{32}$/.test(text)) return;
  const message = "Give the key's id (key_...), as `billonce keys list` shows it.";
  throw new Refusal(message, [], 'invalid_options');
}

function expiryOf(when: string): string {
  const durationMs = parseDurationMs(when);
  return durationMs === undefined ? when : new Date(Date.now() + durationMs).toISOString();
}
