import { existsSync } from 'node:fs';
import { chown, mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../core/platform/errors.js';
import type { Environment } from '../core/platform/settings.js';
import { LEDGER_USER } from './addresses.js';
import { LOOPBACK } from './ports.js';
import { identify } from './process-identity.js';
import { findPostgres } from './programs/postgres.js';
import { type Launch, type Server, startProcess } from './server-process.js';

/** Where the embedded server departs from PostgreSQL's defaults. */
export function postgresSettings(system: NodeJS.Platform): string[] {
  return [
    // The defaults are too small for the indexes and the writes of a million bills.
    'shared_buffers=512MB',
    'max_wal_size=4GB',
    // systemd removes a user's POSIX shared memory at logout, and containers have little of it.
    'dynamic_shared_memory_type=mmap',
    // On macOS a plain fsync leaves the commit in the disk's cache, where a power cut loses it.
    ...(system === 'darwin' ? ['wal_sync_method=fsync_writethrough'] : []),
  ];
}

interface PostgresOptions {
  folder: string;
  port: number;
  password: string;
  logFile: string;
  environment: Environment;
}

/** How PostgreSQL's programs are run, and the path by which they know their folder. */
interface Access {
  path: string;
  launch: Omit<Launch, 'command' | 'args'>;
}

/** The programs that can open the data in `folder`, or any if there is none yet. */
export async function postgresProgramsFor(
  folder: string,
  environment: Environment,
): Promise<string> {
  const file = join(folder, 'data/PG_VERSION');
  const version = existsSync(file) ? (await readFile(file, 'utf8')).trim() : undefined;
  return findPostgres(environment, version);
}

/** Creates the cluster on first use, and says how to run it. `fsync` stays on: this is a ledger. */
export async function preparePostgres(options: PostgresOptions): Promise<Server> {
  const { folder, port, environment } = options;
  const programs = await postgresProgramsFor(folder, environment);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const access = await accessTo(folder);
  if (!existsSync(join(folder, 'data'))) await createCluster(programs, access, options);

  const pidFile = join(folder, 'data/postmaster.pid');
  await removeIfStale(pidFile);
  const address = [`listen_addresses=${LOOPBACK}`, `port=${port}`, 'unix_socket_directories='];
  const settings = [...address, ...postgresSettings(process.platform)];
  return {
    ...access.launch,
    command: join(programs, 'postgres'),
    args: ['-D', join(access.path, 'data'), ...settings.flatMap((setting) => ['-c', setting])],
    // What `pg_ctl --wait` reads: the server's pid on the first line, and its state on the eighth.
    async isReady(pid) {
      const lines = (await readFile(pidFile, 'utf8')).split('\n');
      return Number(lines[0]) === pid && lines[7]?.trim() === 'ready';
    },
  };
}

/**
 * PostgreSQL refuses to run as root, and another user may be unable to pass through the folders
 * above this one. It is handed the folder already open, and reaches it through /proc.
 */
async function accessTo(folder: string): Promise<Access> {
  const launch = { cwd: '/', env: { LC_ALL: 'C' } };
  if (process.getuid?.() !== 0) return { path: folder, launch };
  if (process.platform !== 'linux') {
    throw new Refusal('PostgreSQL cannot run as root. Run billonce as an ordinary user.');
  }
  const owner = await stat(folder);
  const { uid, gid } = owner.uid === 0 ? await unprivilegedUser() : owner;
  await chown(folder, uid, gid);
  return { path: '/proc/self/fd/3', launch: { ...launch, uid, gid, openFolder: folder } };
}

async function unprivilegedUser(): Promise<{ uid: number; gid: number }> {
  for (const name of ['postgres', 'nobody']) {
    const { stdout } = await execa('/usr/bin/id', [name], { reject: false });
    const ids = /uid=(\d+).* gid=(\d+)/.exec(stdout);
    if (ids !== null) return { uid: Number(ids[1]), gid: Number(ids[2]) };
  }
  throw new Refusal('PostgreSQL cannot run as root. Add a user for it: useradd --system postgres');
}

/** Built aside and then renamed, so that an interrupted start never leaves half a cluster. */
async function createCluster(
  programs: string,
  { path, launch }: Access,
  { folder, password, logFile }: PostgresOptions,
): Promise<void> {
  const draft = `draft-${process.pid}`;
  const passwordFile = join(folder, 'password');
  await writeFile(passwordFile, password, { mode: 0o600 });
  await chown(passwordFile, launch.uid ?? -1, launch.gid ?? -1);
  const args = [
    `--pgdata=${join(path, draft)}`,
    `--username=${LEDGER_USER}`,
    `--pwfile=${join(path, 'password')}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
    '--data-checksums',
  ];
  try {
    const initdb = startProcess({ ...launch, command: join(programs, 'initdb'), args }, logFile);
    if ((await initdb.ended()) !== 0) throw initdb.failure('Could not create the database');
    await rename(join(folder, draft), join(folder, 'data'));
  } finally {
    await rm(passwordFile, { force: true });
    await rm(join(folder, draft), { recursive: true, force: true });
  }
}

/** PostgreSQL mistakes a killed but unreaped server, common in containers, for a live one. */
async function removeIfStale(pidFile: string): Promise<void> {
  if (!existsSync(pidFile)) return;
  const pid = Number.parseInt(await readFile(pidFile, 'utf8'));
  if (identify(Math.abs(pid)) === undefined) await rm(pidFile);
}
