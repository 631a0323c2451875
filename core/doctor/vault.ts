import { messageOf } from '../platform/errors.js';
import type { Settings } from '../platform/settings.js';
import { VaultClient, VaultError } from '../../vault/client.js';
import {
  type Examination,
  TIMEOUT_MS,
  type Verdict,
  failed,
  notRunning,
  ok,
  warning,
} from './examination.js';

type Role = 'admin' | 'worker';

const TOKENS = [
  {
    role: 'admin',
    setting: 'BILLONCE_VAULT_TOKEN',
    ifUnset: 'not set, so plans cannot be approved from here',
  },
  {
    role: 'worker',
    setting: 'BILLONCE_VAULT_WORKER_TOKEN',
    ifUnset: 'not set, so a worker started here would hold the admin token',
  },
] as const;

/** Gives a client that the vault accepts, if there is one. */
export async function examineVault(
  exam: Examination,
  settings: Settings,
): Promise<VaultClient | undefined> {
  const url = settings.BILLONCE_VAULT_URL;
  const up = await exam.check('vault', () =>
    url === undefined ? notRunning('BILLONCE_VAULT_URL') : judgeVault(url),
  );
  if (!up || url === undefined) return undefined;

  const hasNoToken = TOKENS.every(({ setting }) => settings[setting] === undefined);
  let accepted: VaultClient | undefined;
  for (const { role, setting, ifUnset } of TOKENS) {
    const remedy = `Set ${setting} to the value that the vault was started with.`;
    const judge = async (): Promise<Verdict> => {
      const token = settings[setting];
      if (token === undefined)
        return hasNoToken ? failed('not set', remedy) : warning(ifUnset, remedy);
      const client = new VaultClient(url, token, TIMEOUT_MS);
      const actual = await roleOf(client);
      accepted = client;
      return actual === role ? ok('accepted') : failed(`it is the ${actual} token`, remedy);
    };
    await exam.check(`${role} token`, judge, remedy);
  }
  return accepted;
}

async function judgeVault(url: string): Promise<Verdict> {
  const remedy = "Check BILLONCE_VAULT_URL and the vault's log. `billonce vault` starts one.";
  try {
    const response = await fetch(`${url.replace(/\/+$/, '')}/healthz`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? ok(url) : failed(`${url} answered ${response.status}`, remedy);
  } catch (error) {
    return failed(`no answer at ${url}: ${messageOf((error as Error).cause ?? error)}`, remedy);
  }
}

async function roleOf(client: VaultClient): Promise<Role> {
  try {
    await client.listKeys({ limit: 1 });
    return 'admin';
  } catch (error) {
    if (error instanceof VaultError && error.code === 'forbidden') return 'worker';
    throw error;
  }
}
