import type { Settings } from '../core/platform/settings.js';
import { LOOPBACK } from './ports.js';
import type { Credentials, Ports } from './state.js';

export const LEDGER_USER = 'billonce';
export const VAULT_USER = 'billonce_vault';
export const SUPERUSER = 'postgres';

export function databaseUrl(port: number, password: string, user = LEDGER_USER): string {
  return `postgres://${user}:${password}@${LOOPBACK}:${port}/postgres?sslmode=disable`;
}

export function grpcAddress(port: number): string {
  return `${LOOPBACK}:${port}`;
}

export function httpUrl(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}

/** Fills in what the user left unset from the embedded parts that have these ports. */
export function withEmbedded(
  settings: Settings,
  { database, temporal, temporalUi, vault, console }: Ports,
  credentials: Credentials | undefined,
): Settings {
  const filled = { ...settings };
  if (credentials === undefined) return filled;
  if (database !== undefined) {
    filled.DATABASE_URL ??= databaseUrl(database, credentials.databasePassword);
  }
  if (temporal !== undefined && temporalUi !== undefined) {
    filled.TEMPORAL_ADDRESS ??= grpcAddress(temporal);
    if (filled.TEMPORAL_ADDRESS === grpcAddress(temporal)) {
      filled.BILLONCE_TEMPORAL_UI_URL ??= httpUrl(temporalUi);
    }
  }
  if (console !== undefined) filled.BILLONCE_CONSOLE_URL ??= httpUrl(console);
  const vaultUrl = vault === undefined ? undefined : httpUrl(vault);
  filled.BILLONCE_VAULT_URL ??= vaultUrl;
  // The generated tokens must never be sent to some other vault.
  if (filled.BILLONCE_VAULT_URL?.replace(/\/$/, '') === vaultUrl) {
    filled.BILLONCE_VAULT_TOKEN ??= credentials.vaultToken;
    filled.BILLONCE_VAULT_WORKER_TOKEN ??= credentials.vaultWorkerToken;
  }
  return filled;
}
