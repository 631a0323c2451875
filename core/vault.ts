import { VaultClient } from '../vault/client.js';
import { type Settings, required } from './platform/settings.js';

/** Uses the admin token if there is one, and otherwise the worker token. */
export function vaultOf(settings: Settings): VaultClient {
  const token = settings.BILLONCE_VAULT_TOKEN ?? settings.BILLONCE_VAULT_WORKER_TOKEN;
  return new VaultClient(
    required(settings, 'BILLONCE_VAULT_URL'),
    token ?? required(settings, 'BILLONCE_VAULT_TOKEN'),
  );
}
