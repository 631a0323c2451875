import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../core/platform/settings.js';
import { databaseUrl, grpcAddress, httpUrl } from '../embedded/addresses.js';
import { NODE_FLAGS } from '../embedded/parts.js';
import { freePort } from '../embedded/ports.js';
import { preparePostgres } from '../embedded/postgres-server.js';
import type { ProcessIdentity } from '../embedded/process-identity.js';
import type { Server } from '../embedded/server-process.js';
import { prepareTemporal } from '../embedded/temporal-server.js';
import { connectToSimulator } from '../simulator/control.js';
import { cleanEnvironment } from '../test/support/checkout.js';
import { serve } from '../test/support/serve.js';
import { cpuSeconds, memoryMb } from './usage.js';

export interface LabOptions {
  /** A folder laid out like `dist`. */
  build: string;
  /** Where billonce's own processes leave CPU profiles, if anywhere. */
  profiles?: string;
}

const READY_PATHS = { simulator: '/', vault: '/healthz', worker: '/readyz', console: '/healthz' };
/** The simulator keeps a million payments and their events in memory, and must not stall on them. */
const SIMULATOR_HEAP = ['--max-old-space-size=16000', '--max-semi-space-size=64'];

const environment = cleanEnvironment();

/** The servers of one measurement, each a process on loopback with the embedded settings. */
export class Lab {
  readonly processes = new Map<string, ProcessIdentity>();
  readonly #cleanups: (() => unknown)[] = [];

  private constructor(
    readonly options: LabOptions,
    readonly folder: string,
  ) {}

  static async with<Result>(options: LabOptions, work: (lab: Lab) => Promise<Result>) {
    const lab = new Lab(options, await mkdtemp(join(tmpdir(), 'billonce-bench-')));
    try {
      const result = await work(lab).finally(() => lab.#close());
      await rm(lab.folder, { recursive: true });
      return result;
    } catch (error) {
      throw new Error(`A measurement failed. Its logs are in ${lab.folder}`, { cause: error });
    }
  }

  defer(cleanup: () => unknown) {
    this.#cleanups.push(cleanup);
  }

  async serve(name: string, server: Server) {
    const logFile = join(this.folder, `${name}.log`);
    this.processes.set(name, await serve(name, server, logFile, (stop) => this.defer(stop)));
  }

  async postgres() {
    const [port, password] = [await freePort(), randomUUID()];
    const [folder, logFile] = [join(this.folder, 'postgres'), join(this.folder, 'postgres.log')];
    const server = await preparePostgres({ folder, logFile, port, password, environment });
    await this.serve('PostgreSQL', server);
    return databaseUrl(port, password);
  }

  async temporal() {
    const port = await freePort();
    const [folder, uiPort] = [join(this.folder, 'temporal'), await freePort(undefined, [port])];
    await this.serve('Temporal', await prepareTemporal({ folder, port, uiPort, environment }));
    return grpcAddress(port);
  }

  async simulator(customers: number) {
    const url = await this.service('simulator');
    const control = connectToSimulator(url);
    await control.generateCustomers({ count: customers });
    return { url, control };
  }

  /** Starts one of billonce's own services, and gives its URL. A second is named `vault 2`. */
  async service(command: keyof typeof READY_PATHS, settings: Environment = {}) {
    const port = await freePort();
    const earlier = [...this.processes.keys()].filter((name) => name.startsWith(command)).length;
    const name = earlier === 0 ? command : `${command} ${earlier + 1}`;
    const launch = this.launch([command, '--port', String(port)], settings, name);
    launch.args.unshift(...(command === 'simulator' ? SIMULATOR_HEAP : NODE_FLAGS));
    const isReady = async () => (await fetch(httpUrl(port) + READY_PATHS[command])).status < 500;
    await this.serve(name, { ...launch, isReady });
    return httpUrl(port);
  }

  /** How to run the built command, away from the developer's `.env`. */
  launch(args: string[], settings: Environment, name = args[0]) {
    const { build, profiles } = this.options;
    const profiling = profiles
      ? ['--cpu-prof', `--cpu-prof-dir=${join(profiles, name.replace(' ', '-'))}`]
      : [];
    return {
      command: process.execPath,
      args: [...profiling, join(build, 'scripts/billonce.js'), ...args],
      cwd: this.folder,
      env: { ...environment, ...settings, BILLONCE_HOME: join(this.folder, 'home') },
    };
  }

  /** Runs a command, and measures its whole process. Exit code 3 is an answer, not a failure. */
  async command(words: string[], settings: Environment) {
    const { command, args, cwd, env } = this.launch(words, settings);
    const child = execa(command, args, { cwd, env, extendEnv: false, reject: false });
    let peakMb = 0;
    const watching = setInterval(() => (peakMb = Math.max(peakMb, memoryMb(child.pid))), 100);
    const { exitCode, stdout, stderr, durationMs } = await child;
    clearInterval(watching);
    if (exitCode !== 0 && exitCode !== 3) throw new Error(`billonce ${words[0]}: ${stderr}`);
    return { seconds: durationMs / 1000, peakMb, stdout };
  }

  /** Each server's processor time so far, in seconds. */
  cpu() {
    return new Map([...this.processes].map(([name, { pid }]) => [name, cpuSeconds(pid)]));
  }

  async #close() {
    while (this.#cleanups.length > 0) await this.#cleanups.pop()();
  }
}
