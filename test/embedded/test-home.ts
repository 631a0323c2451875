import { existsSync, mkdtempSync, readFileSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import pg from 'pg';
import type { Environment } from '../../core/platform/settings.js';
import type { Part } from '../../embedded/parts.js';
import { identify } from '../../embedded/process-identity.js';
import { describeServices, runningServices, stopServices } from '../../embedded/services.js';
import { buildPath } from '../support/build.js';
import { inheritedEnvironment } from '../support/cli.js';
import { waitUntil } from '../support/wait.js';

type Service = Part | 'supervisor';

/** An awkward home: a long path with spaces and marks, under a folder closed to other users. */
export function createHome() {
  const parent = mkdtempSync(join(tmpdir(), 'billonce-home-'));
  const path = join(parent, "Zoë's 100% #1 home?", 'deep '.repeat(25).trim());
  const env = { BILLONCE_HOME: path };
  const services = () => describeServices(env);
  const pidOf = (service: Service) => services()[service]!.pid;

  return {
    parent,
    path,
    env,
    services,
    pidOf,
    pids: () => Object.values(services()).map(({ pid }) => pid),
    async kill(service: Service) {
      const pid = pidOf(service);
      process.kill(pid, 'SIGKILL');
      await waitUntil(() => !isLive(pid));
    },
    untilReady: (service: Service) =>
      waitUntil(() => services()[service]?.ready, `${service} is ready`),
    /** The built `ensureServices`, for the combinations of parts that no command asks for alone. */
    async ensure(needs: Part[], settings: Environment = {}) {
      const built = await import(pathToFileURL(buildPath('embedded/services.js')).href);
      return built.ensureServices(needs, { ...inheritedEnvironment(), ...env, ...settings });
    },
    async query(sql: string) {
      const client = new pg.Client(runningServices(env).DATABASE_URL!);
      await client.connect();
      return (await client.query(sql).finally(() => client.end())).rows;
    },
    async remove() {
      await stopServices(env);
      rmSync(parent, { recursive: true });
    },
  };
}

export function isLive(pid: number) {
  return identify(pid) !== undefined;
}

/** A process's command line and environment. */
export async function exposedBy(pid: number) {
  return (await execa('ps', ['eww', '-o', 'command=', '-p', String(pid)])).stdout;
}

/** The local address of each TCP socket on which a process listens, as Linux's /proc spells it. */
export function listeningAddresses(pid: number) {
  const opened = readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch {
      return []; // Closed since it was listed.
    }
  });
  return ['/proc/net/tcp', '/proc/net/tcp6']
    .filter(existsSync)
    .flatMap((table) => readFileSync(table, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && opened.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1]!.split(':')[0]);
}
