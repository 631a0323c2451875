import { fileURLToPath } from 'node:url';
import type { Environment, Settings } from '../../core/platform/settings.js';
import { httpUrl } from '../addresses.js';
import { separateUsers } from '../database-users.js';
import { NETWORK, basicEnvironment, variablesMatching } from '../environment.js';
import type { Home } from '../home.js';
import { NODE_FLAGS, type Part } from '../parts.js';
import { preparePostgres } from '../postgres-server.js';
import { type Server, answersOk } from '../server-process.js';
import type { Credentials, Ports } from '../state.js';
import { prepareTemporal } from '../temporal-server.js';
import { vaultDatabaseUrl } from '../vault-database.js';

const BIN = fileURLToPath(new URL('../../scripts/billonce.js', import.meta.url));

/**
 * The Stripe key goes to the vault alone, and the admin token also to the console, which approves.
 * No part acts under the personal token of whoever started it.
 */
const OWN_VARIABLES = {
  vault: /^(DATABASE_URL$|STRIPE_|BILLONCE_(?!TOKEN$|OIDC_))/,
  console: /^(DATABASE_URL$|TEMPORAL_|BILLONCE_(?!TOKEN$|VAULT_WORKER_TOKEN$|WEBHOOK_))/,
  worker: /^(DATABASE_URL$|TEMPORAL_|BILLONCE_(?!TOKEN$|VAULT_TOKEN$|OIDC_))/,
};

/** A worker that cannot start says why at once. It is the supervisor that tries again. */
const SERVING = {
  vault: { flags: [], readyPath: '/healthz' },
  console: { flags: [], readyPath: '/healthz' },
  worker: { flags: ['--no-wait'], readyPath: '/readyz' },
};

/** All that it takes to start a part, and to start it again. It is held in memory only. */
export interface LaunchConfig {
  home: Home;
  ports: Ports;
  credentials: Credentials;
  /** The environment of the command that asked for the part. */
  environment: Environment;
  /** That command's settings, with the embedded addresses filled in. */
  settings: Settings;
}

export async function prepareServer(part: Part, launchConfig: LaunchConfig): Promise<Server> {
  const { home, ports, credentials, environment } = launchConfig;
  const port = portOf(part, ports);
  const folder = home.dataFolder(part);
  switch (part) {
    case 'database': {
      const { databasePassword: password, databaseUsers } = credentials;
      const logFile = home.logFile(part);
      const server = await preparePostgres({ folder, port, password, logFile, environment });
      if (databaseUsers === undefined) return server;
      return { ...server, setUp: () => separateUsers(port, password, databaseUsers) };
    }
    case 'temporal':
      return prepareTemporal({ folder, port, uiPort: portOf('temporalUi', ports), environment });
    case 'vault':
    case 'console':
    case 'worker': {
      const { flags, readyPath } = SERVING[part];
      return {
        command: process.execPath,
        args: [...NODE_FLAGS, BIN, part, '--port', String(port), ...flags],
        cwd: home.logs,
        env: environmentFor(part, launchConfig),
        isReady: () => answersOk(`${httpUrl(port)}${readyPath}`),
      };
    }
  }
}

function environmentFor(
  part: keyof typeof OWN_VARIABLES,
  { home, environment, settings }: LaunchConfig,
): Environment {
  const { DATABASE_URL: url } = settings;
  const wired = {
    ...environment,
    DATABASE_URL: url && part === 'vault' ? vaultDatabaseUrl(url, home) : url,
    TEMPORAL_ADDRESS: settings.TEMPORAL_ADDRESS,
    BILLONCE_TEMPORAL_UI_URL: settings.BILLONCE_TEMPORAL_UI_URL,
    BILLONCE_VAULT_URL: settings.BILLONCE_VAULT_URL,
    BILLONCE_VAULT_TOKEN: settings.BILLONCE_VAULT_TOKEN,
    BILLONCE_VAULT_WORKER_TOKEN: settings.BILLONCE_VAULT_WORKER_TOKEN,
    BILLONCE_CONSOLE_URL: settings.BILLONCE_CONSOLE_URL,
    BILLONCE_HOME: home.path,
  };
  return {
    ...basicEnvironment(environment),
    ...variablesMatching(environment, NETWORK),
    ...variablesMatching(wired, OWN_VARIABLES[part]),
  };
}

function portOf(name: keyof Ports, ports: Ports): number {
  const port = ports[name];
  if (port === undefined) throw new Error(`No port was chosen for ${name}.`);
  return port;
}
