import type { VaultErrorCode } from './protocol.js';

const STATUS: Record<VaultErrorCode, number> = {
  invalid_request: 400,
  token_invalid: 401,
  forbidden: 403,
  ceiling_exceeded: 403,
  not_found: 404,
  grant_closed: 409,
  limit_exceeded: 409,
  stripe_key_rejected: 502,
  stripe_unavailable: 503,
  vault_unavailable: 503,
};

/** A failed call to the vault's own API, with a message that is fit for its caller. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;

  constructor(
    readonly code: VaultErrorCode,
    message: string,
  ) {
    super(message);
    this.status = STATUS[code];
  }
}
