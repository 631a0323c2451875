import pLimit from 'p-limit';
import type { Logger } from '../../core/platform/logger.js';
import { type Settings, readSettings } from '../../core/platform/settings.js';
import { withEmbedded } from '../addresses.js';
import { checkConfigDrift, differences, fingerprintsFor } from '../config-drift.js';
import type { Home } from '../home.js';
import { rotateIfLarge } from '../logs.js';
import { DEPENDENCIES, PARTS, type Part } from '../parts.js';
import { freePort } from '../ports.js';
import {
  type Credentials,
  type PartRecord,
  type Ports,
  type State,
  type SupervisorRecord,
  completeCredentials,
  readCredentials,
  readState,
  recordedParts,
  writeState,
} from '../state.js';
import { stopParts } from '../stop-parts.js';
import { Monitor } from './monitor.js';
import type { StartRequest } from './protocol.js';

/** Starts a home's parts on request and keeps them running. Its caller holds the home's lock. */
export class Supervisor {
  private readonly state: State;
  private readonly credentials: Credentials;
  private readonly monitors = new Map<Part, Monitor>();
  private readonly warnings: string[] = [];
  private readonly stopping = new AbortController();
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly home: Home,
    private readonly logger: Logger,
  ) {
    this.state = readState(home);
    // Adopted rather than ended: they may be in the middle of a run.
    for (const [part, record] of recordedParts(this.state)) this.keep(part, record);
    // New database users would lock out a vault that 0.1.0 started, so they wait for a fresh start.
    const inUse = this.hasParts ? readCredentials(home) : undefined;
    this.credentials = inUse ?? completeCredentials(home);
  }

  get hasParts(): boolean {
    return this.monitors.size > 0;
  }

  /** Tells commands where to send their requests. */
  publish(record: SupervisorRecord | undefined): void {
    this.state.supervisor = record;
    this.save();
  }

  async start(request: StartRequest): Promise<void> {
    try {
      await this.oneAtATime(() => this.admit(request));
      await this.untilUp(request.parts);
    } catch (error) {
      // If the supervisor was stopped, report that, and not the error that it caused in a part.
      this.stopping.signal.throwIfAborted();
      throw error;
    }
  }

  /** Warnings from starting the parts that the user has not yet been shown. */
  takeWarnings(): string[] {
    return this.warnings.splice(0);
  }

  /** Restarts the parts that have died, and rotates the logs. */
  checkHealth(): void {
    this.forgetGivenUp();
    for (const monitor of this.monitors.values()) monitor.restartIfDue();
    for (const name of [...PARTS, 'supervisor'] as const) rotateIfLarge(this.home.logFile(name));
  }

  async stop(): Promise<void> {
    this.stopping.abort(new Error('The embedded services were stopped.'));
    await stopParts(this.state);
    await Promise.all([...this.monitors.values()].map((monitor) => monitor.settled()));
  }

  /** Checked here as well as in the command, since two commands may both have found nothing running. */
  private async admit({ parts, environment }: StartRequest): Promise<void> {
    const { home, state, credentials } = this;
    this.forgetGivenUp();
    const given = readSettings(environment);
    const added = parts.filter((part) => !this.monitors.has(part));
    const ports = await choosePorts(added, state.ports, given);
    this.stopping.signal.throwIfAborted();
    checkConfigDrift(parts, given, { ...state, ports }, credentials);

    state.ports = ports;
    const settings = withEmbedded(given, ports, credentials);
    for (const part of added) {
      this.keep(part, { ready: false, startedWith: fingerprintsFor(part, settings) });
    }
    for (const monitor of this.monitors.values()) {
      if (differences(monitor.part, monitor.record.startedWith, settings).length > 0) continue;
      monitor.learn({ home, ports, credentials, environment, settings });
    }
    this.save();
  }

  private keep(part: Part, record: PartRecord): void {
    this.state.parts[part] = record;
    const monitor = new Monitor(part, record, {
      logger: this.logger,
      stopping: this.stopping.signal,
      save: () => this.save(),
      warn: (message) => {
        this.logger.warn({ part }, message);
        this.warnings.push(message);
      },
      onFailure: () => this.forgetGivenUp(),
      untilDependenciesUp: () => this.untilUp(DEPENDENCIES[part]),
    });
    this.monitors.set(part, monitor);
  }

  private async untilUp(parts: Part[]): Promise<void> {
    await Promise.all(parts.flatMap((part) => this.monitors.get(part)?.ensureUp() ?? []));
  }

  private forgetGivenUp(): void {
    for (const { part, hasGivenUp } of this.monitors.values()) {
      if (!hasGivenUp) continue;
      this.monitors.delete(part);
      this.state.parts[part] = undefined;
      this.save();
    }
  }

  private save(): void {
    writeState(this.home, this.state);
  }
}

/** Each new part gets the port that it had last time, unless something else has taken it. */
async function choosePorts(parts: Part[], previous: Ports, given: Settings): Promise<Ports> {
  const ports = { ...previous };
  const names: (keyof Ports)[] = [...parts];
  if (parts.includes('temporal')) names.push('temporalUi');
  // The worker's e-mails link to the console, which may be started later.
  if (parts.includes('worker')) ports.console ??= await freePort(undefined, Object.values(ports));
  const address = URL.parse(given.BILLONCE_CONSOLE_URL ?? '');
  if (parts.includes('console') && address?.protocol === 'http:' && address.port) {
    ports.console = Number(address.port);
  }
  for (const name of names) ports[name] = await freePort(ports[name], Object.values(ports));
  return ports;
}
