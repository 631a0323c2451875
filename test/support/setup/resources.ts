import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { databaseUrl, grpcAddress, httpUrl } from '../../../embedded/addresses.js';
import { variablesMatching } from '../../../embedded/environment.js';
import { freePort } from '../../../embedded/ports.js';
import { preparePostgres } from '../../../embedded/postgres-server.js';
import { findTemporal } from '../../../embedded/programs/temporal.js';
import { stopServices } from '../../../embedded/services.js';
import { prepareTemporal } from '../../../embedded/temporal-server.js';
import { root } from '../checkout.js';
import { serve } from '../serve.js';
import type { Resource } from './provide.js';
import { createTemplate } from './template.js';

declare module 'vitest' {
  interface ProvidedContext {
    buildFolder: string;
    postgresUrl: string;
    templateDatabase: string;
    temporalAddress: string;
    temporalUiUrl: string;
  }
}

type Defer = Parameters<Resource>[0];

/** The developer's own settings stay out, except those that say where the programs are. */
const environment = variablesMatching(
  process.env,
  /^(?!STRIPE_|TEMPORAL_|BILLONCE_(?!CACHE$|TEMPORAL_CLI$))/,
);

const MEMORY_FOLDER = '/dev/shm';
const MEMORY_NEEDED = 4 * 2 ** 30;

export const build: Resource = async (defer) => {
  // Inside the checkout, where the built files find node_modules, and private to this run.
  const buildFolder = temporaryFolder(join(root, '.build'), defer);
  const { failed, all } = await execaNode(join(root, 'tooling/build.js'), [buildFolder], {
    nodeOptions: [],
    reject: false,
    all: true,
  });
  // What did compile can still be tested; a test that needs the rest fails by itself.
  if (failed) console.warn(`The build is incomplete:\n${all}`);
  defer(() => stopServices({ BILLONCE_HOME: join(buildFolder, 'home') }));
  return { buildFolder };
};

const POSTGRES_SETTINGS = [
  'max_connections=400',
  // Each new connection maps the buffers that it reads, and each dropped database scans them all.
  'shared_buffers=64MB',
  // No test crashes this server. Those of crashes start their own.
  'fsync=off',
  'full_page_writes=off',
  // It would visit each database every minute, and none lives long enough to need it.
  'autovacuum=off',
  // Or each connection would load it.
  'shared_preload_libraries=plpgsql',
];

export const postgres: Resource = async (defer) => {
  const parent = temporaryFolder(quickestStorage(), defer);
  const [folder, logFile] = [join(parent, 'postgres'), join(parent, 'postgres.log')];
  const [port, password] = [await freePort(), randomBytes(16).toString('hex')];
  const server = await preparePostgres({ folder, port, password, logFile, environment });
  server.args.push(...POSTGRES_SETTINGS.flatMap((setting) => ['-c', setting]));
  await serve('PostgreSQL', server, logFile, defer);
  const postgresUrl = databaseUrl(port, password);
  return { postgresUrl, templateDatabase: await createTemplate(postgresUrl) };
};

const TEMPORAL_SETTINGS = [
  // Each test's task queue would add some 700 series, which are all visited every second.
  'metrics.breakdownByTaskQueue=false',
  'metrics.breakdownByPartition=false',
  'metrics.breakdownByBuildID=false',
  'system.historyHealthSignalMetricsEnabled=false',
  'system.persistenceHealthSignalMetricsEnabled=false',
  // Each test has a new task queue, with no older backlog to look for, and no use afterwards.
  'matching.enableMigration=false',
  'matching.maxTaskQueueIdleTime="70s"',
  // Fewer, larger reads of what can wait a moment.
  'system.namespaceCacheRefreshInterval="10s"',
  'history.timerProcessorMaxPollRPS=2',
];

/** qemu runs plain code faster than vector and AES instructions, and memory is cheaper than collecting it. */
const EMULATED_GO = { GODEBUG: 'cpu.all=off', GOGC: '800' };

export const temporal: Resource = async (defer) => {
  const folder = temporaryFolder(quickestStorage(), defer);
  const port = await freePort();
  const uiPort = await freePort(undefined, [port]);
  const server = await prepareTemporal({ folder, port, uiPort, environment });
  server.args.push(...TEMPORAL_SETTINGS.map((setting) => `--dynamic-config-value=${setting}`));
  if ((await findTemporal(environment)).emulated) Object.assign(server.env, EMULATED_GO);
  await serve('Temporal', server, join(folder, 'temporal.log'), defer);
  return { temporalAddress: grpcAddress(port), temporalUiUrl: httpUrl(uiPort) };
};

/** Writes are far cheaper in memory, and each test makes and removes a database of some 500 files. */
function quickestStorage(): string {
  if (!existsSync(MEMORY_FOLDER)) return tmpdir();
  const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
  return bavail * bsize > MEMORY_NEEDED ? MEMORY_FOLDER : tmpdir();
}

function temporaryFolder(parent: string, defer: Defer) {
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, 'billonce-test-'));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  defer(remove);
  // An interrupted vitest exits without its teardown.
  process.once('exit', remove);
  return folder;
}
