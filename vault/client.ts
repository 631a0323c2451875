import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { messageOf } from '../core/platform/errors.js';
import type {
  AuditEntry,
  AuditRequest,
  Ceiling,
  Grant,
  GrantBill,
  GrantBillStatus,
  GrantKey,
  GrantRequest,
  Key,
  KeyRequest,
  KeySecret,
  Page,
  PageRequest,
  VaultErrorCode,
  VaultInfo,
} from './protocol.js';

const TIMEOUT_MS = 30_000;
const PROBE_TIMEOUT_MS = 4000;

export class VaultError extends Error {
  override readonly name = 'VaultError';

  /** `status` is 0 when no answer came. */
  constructor(
    readonly status: number,
    readonly code: VaultErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** The vault's own API. Every call but `mintKey` is safe to repeat. */
export class VaultClient {
  readonly #url: string;
  readonly #token: string;
  readonly #timeoutMs: number;

  constructor(url: string, token: string, timeoutMs = TIMEOUT_MS) {
    this.#url = url.replace(/\/+$/, '');
    this.#token = token;
    this.#timeoutMs = timeoutMs;
  }

  info(): Promise<VaultInfo> {
    return this.#call('GET', '/info');
  }

  /** Whether the vault and its database are up. It asks nothing of Stripe. */
  answers(): Promise<boolean> {
    const probe = new VaultClient(this.#url, this.#token, PROBE_TIMEOUT_MS);
    return probe.getGrant('probe').then(
      () => true,
      () => false,
    );
  }

  /** Creates, reopens or extends a grant. What was spent under it carries over. */
  openGrant(grantId: string, grant: GrantRequest): Promise<Grant> {
    return this.#call('PUT', grantPath(grantId), grant);
  }

  async getGrant(grantId: string): Promise<Grant | undefined> {
    try {
      return await this.#call<Grant>('GET', grantPath(grantId));
    } catch (error) {
      if (error instanceof VaultError && error.code === 'not_found') return undefined;
      throw error;
    }
  }

  /** Once this returns, no replica forwards a new request under the grant. */
  closeGrant(grantId: string): Promise<Grant> {
    return this.#call('DELETE', grantPath(grantId));
  }

  /** Adds or replaces, by key, up to `MAX_BILLS_PER_PAGE` bills. */
  putGrantBills(grantId: string, bills: readonly GrantBill[]): Promise<Grant> {
    return this.#call('POST', `${grantPath(grantId)}/bills`, { bills });
  }

  async withdrawGrantBills(grantId: string, keys: readonly string[]): Promise<void> {
    await this.#call('POST', `${grantPath(grantId)}/withdrawals`, { keys });
  }

  /** In the byte order of their keys. */
  listGrantBills(grantId: string, page: PageRequest): Promise<Page<GrantBillStatus>> {
    return this.#call('GET', `${grantPath(grantId)}/bills?${query(page)}`);
  }

  /** The same key for every caller, for as long as the grant stays open. */
  mintGrantKey(grantId: string): Promise<GrantKey> {
    return this.#call('POST', `${grantPath(grantId)}/key`);
  }

  /** A key that reads, cancels PaymentIntents and makes portal links, but moves no money. */
  mintReaderKey(): Promise<KeySecret> {
    return this.#call('POST', '/reader-key');
  }

  putCeiling(series: string, ceiling: Ceiling): Promise<Ceiling> {
    return this.#call('PUT', `/ceilings/${encodeURIComponent(series)}`, ceiling);
  }

  async deleteCeiling(series: string): Promise<void> {
    await this.#call('DELETE', `/ceilings/${encodeURIComponent(series)}`);
  }

  mintKey(key: KeyRequest): Promise<Key & KeySecret> {
    return this.#call('POST', '/keys', key);
  }

  getKey(keyId: string): Promise<Key> {
    return this.#call('GET', `/keys/${encodeURIComponent(keyId)}`);
  }

  /** Newest first. */
  listKeys(page: PageRequest): Promise<Page<Key>> {
    return this.#call('GET', `/keys?${query(page)}`);
  }

  /** Once this returns, no replica forwards a new request under the key. */
  revokeKey(keyId: string): Promise<Key> {
    return this.#call('DELETE', `/keys/${encodeURIComponent(keyId)}`);
  }

  /** Newest first. */
  listAudit(request: AuditRequest): Promise<Page<AuditEntry>> {
    const { keyId, customer, only } = request;
    return this.#call('GET', `/audit?${query(request, { key_id: keyId, customer, only })}`);
  }

  async #call<Result>(method: string, path: string, body?: object): Promise<Result> {
    let status: number;
    let answer: unknown;
    try {
      const response = await this.#send(method, path, body && JSON.stringify(body));
      status = response.statusCode ?? 0;
      answer = await json(response);
    } catch (error) {
      const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
      throw new VaultError(0, 'vault_unavailable', `No vault answered at ${this.#url}: ${cause}`);
    }
    if (status >= 200 && status < 300) return answer as Result;
    const { error } = answer as { error?: { code?: VaultErrorCode; message?: string } };
    throw new VaultError(
      status,
      error?.code ?? 'vault_unavailable',
      error?.message ?? `${this.#url} answered ${status}. Is it a billonce vault?`,
    );
  }

  /** Not `fetch`, whose first call costs a tenth of a second: `revoke` and `status` wait for this. */
  #send(method: string, path: string, body?: string): Promise<IncomingMessage> {
    const url = new URL(`${this.#url}/vault${path}`);
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body && { 'content-type': 'application/json' }),
    };
    const options = { method, headers, signal: AbortSignal.timeout(this.#timeoutMs) };
    const { request } = url.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      request(url, options, resolve).on('error', reject).end(body);
    });
  }
}

function grantPath(grantId: string): string {
  return `/grants/${encodeURIComponent(grantId)}`;
}

function query(page: PageRequest, filters: Record<string, string | undefined> = {}): string {
  const all = { limit: String(page.limit), starting_after: page.startingAfter, ...filters };
  const given = Object.entries(all).filter((entry): entry is [string, string] => !!entry[1]);
  return new URLSearchParams(given).toString();
}
