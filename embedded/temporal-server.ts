import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { type Environment, readSettings } from '../core/platform/settings.js';
import { grpcAddress, httpUrl } from './addresses.js';
import { basicEnvironment } from './environment.js';
import { LOOPBACK } from './ports.js';
import { findTemporal } from './programs/temporal.js';
import { type Server, answersOk } from './server-process.js';
import { UNREADABLE, exerciseStorage, setDataAside } from './temporal-data.js';

/** The dev server's own retention is a day. A run's histories should outlast the next month-end. */
const RETENTION = '45d';
const CALL_TIMEOUT_MS = 30_000;
const DATA_FILE = 'temporal.db';
const NO_NEWS_FLAG = '--ui-disable-news-fetch';

/** These can lose the last commits in a power cut, which is safe: the ledger is the truth. */
const PRAGMAS = ['journal_mode=WAL', 'synchronous=NORMAL'];

const DYNAMIC_CONFIG = [
  'system.enableActivityEagerExecution=true',
  // The version check reports to Temporal Technologies.
  'frontend.enableServerVersionCheck=false',
  // Only the dev server skips this cache, which costs each child workflow some twenty reads.
  'system.forceSearchAttributesCacheRefreshOnRead=false',
  // One process has nothing to spread over partitions, and each adds polling and delay.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

/** Registered only in new data. It saves the first run a wait for the worker to add them. */
const SEARCH_ATTRIBUTES = ['BillingSeries', 'BillingPeriod', 'BillingCustomer', 'BillingOutcome'];

interface TemporalOptions {
  folder: string;
  port: number;
  uiPort: number;
  environment: Environment;
}

/** How to run Temporal's dev server and its UI, with their data in `folder`. */
export async function prepareTemporal(options: TemporalOptions): Promise<Server> {
  const { folder, port, uiPort, environment } = options;
  const namespace = readSettings(environment).TEMPORAL_NAMESPACE;
  const { command, args } = await findTemporal(environment);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const env = { ...basicEnvironment(environment), GOGC: '400' };
  const startDev = [...args, 'server', 'start-dev'];
  const help = await execa(command, [...startDev, '--help'], {
    env,
    extendEnv: false,
    reject: false,
  });
  const isNew = !existsSync(join(folder, DATA_FILE));
  return {
    command,
    args: [
      ...startDev,
      `--ip=${LOOPBACK}`,
      `--port=${port}`,
      `--ui-port=${uiPort}`,
      `--namespace=${namespace}`,
      ...SEARCH_ATTRIBUTES.map((name) => `--search-attribute=${name}=Keyword`),
      // Relative, because SQLite reads the name as a URI, in which `?`, `#` and `%` are special.
      `--db-filename=${DATA_FILE}`,
      '--log-level=warn',
      ...PRAGMAS.map((pragma) => `--sqlite-pragma=${pragma}`),
      ...DYNAMIC_CONFIG.map((value) => `--dynamic-config-value=${value}`),
      ...(help.stdout.includes(NO_NEWS_FLAG) ? [NO_NEWS_FLAG] : []),
    ],
    cwd: folder,
    env,
    ...(!isNew && {
      setUp: () => exerciseStorage(grpcAddress(port), namespace),
      disposableData: { unreadable: UNREADABLE, setAside: () => setDataAside(folder) },
    }),
    async isReady() {
      if (!(await answersOk(`${httpUrl(uiPort)}/api/v1/settings`))) return false;
      if (isNew && !(await answersOk(countByAttributes(uiPort, namespace)))) return false;
      const update = [
        'operator',
        'namespace',
        'update',
        `--retention=${RETENTION}`,
        `--address=${grpcAddress(port)}`,
        `--namespace=${namespace}`,
      ];
      // With a HOME of its own, the CLI finds none of the user's profiles and their credentials.
      await execa(command, [...args, ...update], {
        env: { PATH: environment.PATH, HOME: folder },
        extendEnv: false,
        timeout: CALL_TIMEOUT_MS,
      });
      return true;
    },
  };
}

/** A URL that answers once the server's cache has the search attributes. */
function countByAttributes(uiPort: number, namespace: string): string {
  const query = SEARCH_ATTRIBUTES.map((name) => `${name} = 'probe'`).join(' AND ');
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/workflow-count`;
  return `${httpUrl(uiPort)}${path}?query=${encodeURIComponent(query)}`;
}
