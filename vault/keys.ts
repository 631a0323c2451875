import type { Database } from '../core/platform/database.js';
import { DAY_MS } from '../core/platform/duration.js';
import { groupCommit } from '../core/platform/group-commit.js';
import { ApiError } from './api-error.js';
import { GRANT_ENDPOINTS, READER_ENDPOINTS, type Rule, parseRule } from './endpoints.js';
import { pageOf } from './page.js';
import type { GrantKey, Key, KeyRequest, KeySecret, Page, PageRequest } from './protocol.js';
import { type VaultKeyMaker, hashOf, keyIdIn, matchesHash, newKeyId } from './secrets.js';
import { outwaitSendWindow } from './send-window.js';

/** The part of a key that never changes, and so can be cached. */
export interface KeyPolicy {
  id: string;
  budget: string;
  isReader: boolean;
  hash: Buffer;
  rules: Rule[];
  refuseRandomIdempotencyKeys: boolean;
}

export interface KeyState {
  policy: KeyPolicy;
  refusal: 'key_revoked' | 'key_expired' | null;
}

interface PolicyRow extends Pick<KeyState, 'refusal'> {
  id: string;
  budget: string;
  purpose: string;
  secret_hash: Buffer | null;
  allowed_endpoints: string[];
  refuse_random_idempotency_keys: boolean;
}

const MAX_ACTIVE_KEYS = 10_000;

const KEY_VIEW = `
  SELECT jsonb_build_object(
    'key_id', k.id, 'vendor', 'stripe', 'label', k.label, 'grant_id', k.grant_id,
    'status', coalesce(replace(billonce_vault.key_refusal(k.revoked_at, k.expires_at), 'key_', ''), 'active'),
    'allowed_endpoints', k.allowed_endpoints,
    'created_at', billonce_vault.iso_time(k.created_at),
    'expires_at', billonce_vault.iso_time(k.expires_at),
    'cap_usd', k.daily_usd_cap_minor / 100.0,
    'used_usd', CASE WHEN k.daily_usd_cap_minor IS NOT NULL THEN coalesce(d.used_minor, 0) / 100.0 END,
    'lifetime_caps', k.lifetime_caps || billonce_vault.caps_of(k.grant_id),
    'spent', billonce_vault.spent_of(k.budget),
    'per_customer_caps', k.per_customer_caps,
    'allow_repeat_payments', k.allow_repeat_payments,
    'refuse_random_idempotency_keys', k.refuse_random_idempotency_keys) AS key
  FROM billonce_vault.keys k
  LEFT JOIN billonce_vault.daily_totals d ON d.budget = k.budget AND d.day = billonce_vault.utc_today()`;

export class Keys {
  readonly #database: Database;
  readonly #maker: VaultKeyMaker;
  readonly #cache = new Map<string, KeyPolicy>();

  constructor(database: Database, maker: VaultKeyMaker) {
    this.#database = database;
    this.#maker = maker;
  }

  /** A cached key may since have been revoked. Admission finds that out, and has it forgotten. */
  async identify(vaultKey: string): Promise<KeyState | undefined> {
    const id = keyIdIn(vaultKey);
    if (id === undefined) return undefined;
    const cached = this.#cache.get(id);
    const found = cached ? { policy: cached, refusal: null } : await this.lookUp(id);
    if (found === undefined || !matchesHash(vaultKey, found.policy.hash)) return undefined;
    if (!cached && found.refusal === null) {
      if (this.#cache.size >= MAX_ACTIVE_KEYS) this.#cache.clear();
      this.#cache.set(id, found.policy);
    }
    return found;
  }

  forget(keyId: string): void {
    this.#cache.delete(keyId);
  }

  /** Asks the database, never the cache. */
  readonly lookUp = groupCommit(async (ids: string[]): Promise<(KeyState | undefined)[]> => {
    const { rows } = await this.#database.query<PolicyRow>(
      `SELECT id, budget, purpose, secret_hash, allowed_endpoints, refuse_random_idempotency_keys,
              billonce_vault.key_refusal(revoked_at, expires_at) AS refusal
       FROM billonce_vault.keys WHERE id = ANY ($1)`,
      [ids],
    );
    const byId = new Map(rows.map((row) => [row.id, this.#standingOf(row)]));
    return ids.map((id) => byId.get(id));
  });

  async mint(request: KeyRequest): Promise<Key & KeySecret> {
    const id = newKeyId();
    const vaultKey = this.#maker.random(id);
    const { rowCount } = await this.#database.query(
      `INSERT INTO billonce_vault.keys (
         id, label, purpose, secret_hash, allowed_endpoints, expires_at, daily_usd_cap_minor,
         lifetime_caps, per_customer_caps, allow_repeat_payments, refuse_random_idempotency_keys)
       SELECT $1, $2, 'custom', $3, $4, $5, $6::numeric * 100, $7, $8, $9, $10
       WHERE (SELECT count(*) FROM billonce_vault.keys
              WHERE revoked_at IS NULL AND expires_at > now()) < $11`,
      [
        id,
        request.label,
        hashOf(vaultKey),
        request.allowed_endpoints,
        request.expires_at ?? new Date(Date.now() + DAY_MS),
        request.daily_usd_cap,
        request.lifetime_caps ?? {},
        request.per_customer_caps,
        request.allow_repeat_payments ?? false,
        request.refuse_random_idempotency_keys ?? false,
        MAX_ACTIVE_KEYS,
      ],
    );
    if (rowCount === 0) {
      throw new ApiError(
        'limit_exceeded',
        `${MAX_ACTIVE_KEYS} keys are active. Revoke some first.`,
      );
    }
    return { vault_key: vaultKey, ...(await this.get(id)) };
  }

  async mintForGrant(grantId: string): Promise<GrantKey> {
    const { rows } = await this.#database.query<{ id: string; expires_at: Date }>(
      'SELECT id, expires_at FROM billonce_vault.mint_grant_key($1, $2, $3)',
      [grantId, newKeyId(), GRANT_ENDPOINTS],
    );
    const key = onlyKey(rows);
    return { ...this.#derivedSecret(key.id), expires_at: key.expires_at.toISOString() };
  }

  async mintReader(): Promise<KeySecret> {
    const { rows } = await this.#database.query<{ id: string }>(
      `INSERT INTO billonce_vault.keys (id, label, purpose, allowed_endpoints)
       VALUES ($1, 'reader', 'reader', $2)
       ON CONFLICT (purpose) WHERE purpose = 'reader' AND revoked_at IS NULL
       DO UPDATE SET allowed_endpoints = excluded.allowed_endpoints
       RETURNING id`,
      [newKeyId(), READER_ENDPOINTS],
    );
    return this.#derivedSecret(onlyKey(rows).id);
  }

  async get(keyId: string): Promise<Key> {
    const { rows } = await this.#database.query<{ key: Key }>(`${KEY_VIEW} WHERE k.id = $1`, [
      keyId,
    ]);
    return onlyKey(rows).key;
  }

  async list({ startingAfter, limit }: PageRequest): Promise<Page<Key>> {
    const { rows } = await this.#database.query<{ key: Key }>(
      `${KEY_VIEW} WHERE $1::text IS NULL OR k.id < $1 ORDER BY k.id DESC LIMIT $2`,
      [startingAfter, limit + 1],
    );
    const keys = rows.map(({ key }) => key);
    return pageOf(keys, limit);
  }

  async revoke(keyId: string): Promise<Key> {
    await this.#database.query('SELECT billonce_vault.revoke_key($1)', [keyId]);
    const [key] = await Promise.all([this.get(keyId), outwaitSendWindow()]);
    return key;
  }

  #derivedSecret(keyId: string): KeySecret {
    return { key_id: keyId, vault_key: this.#maker.derived(keyId) };
  }

  #standingOf(row: PolicyRow): KeyState {
    const isReader = row.purpose === 'reader';
    // A reader's stored list may be an earlier release's.
    const endpoints = isReader ? READER_ENDPOINTS : row.allowed_endpoints;
    const policy = {
      id: row.id,
      budget: row.budget,
      isReader,
      hash: row.secret_hash ?? hashOf(this.#maker.derived(row.id)),
      rules: endpoints.flatMap((line) => parseRule(line) ?? []),
      refuseRandomIdempotencyKeys: row.refuse_random_idempotency_keys,
    };
    return { policy, refusal: row.refusal };
  }
}

function onlyKey<Row>([row]: Row[]): Row {
  if (row === undefined) throw new ApiError('not_found', 'The vault has no key with that id.');
  return row;
}
