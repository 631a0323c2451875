import { once } from 'node:events';
import { join } from 'node:path';
import { type Options, type ResultPromise, execa } from 'execa';
import { Connections } from '../../core/connections.js';
import type { Environment } from '../../core/platform/settings.js';
import { basicEnvironment, variablesMatching } from '../../embedded/environment.js';
import { BILLING_PARTS } from '../../embedded/parts.js';
import { identify } from '../../embedded/process-identity.js';
import { signal } from '../../embedded/server-process.js';
import { describeServices, runningServices, stopServices } from '../../embedded/services.js';
import { type SimulatorControl, connectToSimulator } from '../../simulator/control.js';
import { openLink } from './cuttable-link.js';

export const VICTIMS = [...BILLING_PARTS, 'second worker'] as const;
export type Victim = (typeof VICTIMS)[number];

/** A simulator, an embedded stack in its own home and a second worker, each a real process. */
export class Installation {
  stripe: SimulatorControl;
  /** For looking at the ledger and reaching Temporal. Commands go through `spawn`. */
  connections: Connections;
  /** The second worker reaches PostgreSQL, Temporal and the vault through these. */
  links: Awaited<ReturnType<typeof openLink>>[] = [];
  readonly environment: Environment;
  readonly #children = new Set<ResultPromise>();
  #secondWorker: ResultPromise | undefined;
  #closed = false;

  constructor(
    readonly build: string,
    readonly folder: string,
    settings: Environment,
  ) {
    this.environment = {
      ...basicEnvironment(),
      ...variablesMatching(process.env, /^BILLONCE_(CACHE|TEMPORAL_CLI)$/),
      ...settings,
      BILLONCE_HOME: join(folder, 'home'),
    };
  }

  async start(seed: number) {
    // Detached, so that Ctrl-C cannot end them half started, with nobody to stop what they began.
    const simulator = this.spawn(['simulator', '--port=0', `--seed=${seed}`, '--json'], {
      detached: true,
    });
    const [greeting] = await Promise.race([
      once(simulator.stdout, 'data'),
      simulator.then(({ stderr }) => Promise.reject(new Error(`No simulator: ${stderr}`))),
    ]);
    const { url } = JSON.parse(greeting);
    this.stripe = connectToSimulator(url);
    Object.assign(this.environment, { STRIPE_API_BASE: url, STRIPE_SECRET_KEY: 'sk_test_chaos' });
    const up = await this.spawn(['up'], { detached: true });
    if (up.failed) throw new Error(`The services did not start: ${up.stderr}`);

    const settings = runningServices(this.environment);
    this.connections = new Connections(settings, this.environment);
    await this.connections.temporal();
    const services = describeServices(this.environment);
    const [database, temporal, vault] = (this.links = await Promise.all(
      [services.database, services.temporal, services.vault].map(({ port }) => openLink(port)),
    ));
    void this.#keepSecondWorker({
      DATABASE_URL: database.reroute(settings.DATABASE_URL),
      TEMPORAL_ADDRESS: temporal.reroute(settings.TEMPORAL_ADDRESS),
      BILLONCE_VAULT_URL: vault.reroute(settings.BILLONCE_VAULT_URL),
      BILLONCE_VAULT_WORKER_TOKEN: settings.BILLONCE_VAULT_WORKER_TOKEN,
      STRIPE_SECRET_KEY: undefined,
    });
  }

  /** Runs the built command. Its result never rejects. */
  spawn(args: string[], options: Options = {}) {
    if (this.#closed) throw new Error('The installation is closed.');
    const child = execa(process.execPath, [join(this.build, 'scripts/billonce.js'), ...args], {
      ...options,
      cwd: this.folder,
      env: { ...this.environment, ...options.env },
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
      killSignal: 'SIGKILL',
    });
    this.#children.add(child);
    void child.then(() => this.#children.delete(child));
    return child;
  }

  /** Its process, unless it is down or the supervisor is still starting it. */
  processOf(victim: Victim) {
    if (victim === 'second worker') return identify(this.#secondWorker.pid);
    const service = describeServices(this.environment)[victim];
    return service?.ready ? identify(service.pid) : undefined;
  }

  async close() {
    this.#closed = true;
    for (const child of this.#children) child.kill();
    await Promise.all(this.#children);
    // A worker would wait a minute for its work. PostgreSQL alone has something to clear up.
    for (const part of ['supervisor', 'worker', 'console', 'vault', 'temporal'] as const) {
      const service = describeServices(this.environment)[part];
      const identity = service && identify(service.pid);
      if (identity) signal(identity, 'SIGKILL');
    }
    for (const link of this.links) link.close();
    await Promise.all([stopServices(this.environment), this.connections?.close()]);
  }

  async #keepSecondWorker(env: Environment) {
    const log = { file: join(this.folder, 'second-worker.log'), append: true };
    while (!this.#closed) {
      this.#secondWorker = this.spawn(['worker'], { env, stdout: log, stderr: log, buffer: false });
      await this.#secondWorker;
    }
  }
}
