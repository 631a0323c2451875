import { VAULT_USER, databaseUrl } from './addresses.js';
import type { Home } from './home.js';
import { readCredentials, readState } from './state.js';

/** The URL for the vault's schema. On the embedded PostgreSQL it has its own user; elsewhere it is `url`. */
export function vaultDatabaseUrl(url: string, home: Home): string {
  const [credentials, port] = [readCredentials(home), readState(home).ports.database];
  if (credentials?.databaseUsers === undefined || port === undefined) return url;
  return url === databaseUrl(port, credentials.databasePassword)
    ? databaseUrl(port, credentials.databaseUsers[VAULT_USER], VAULT_USER)
    : url;
}
