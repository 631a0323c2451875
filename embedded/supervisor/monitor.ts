import { messageOf } from '../../core/platform/errors.js';
import type { Logger } from '../../core/platform/logger.js';
import { type Part, TITLES } from '../parts.js';
import { cannotReadData, startProcess, stopProcess, untilReady } from '../server-process.js';
import { type PartRecord, isAlive, isUp } from '../state.js';
import { type LaunchConfig, prepareServer } from './servers.js';

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 15_000;
/** A part that lasted this long was not crashing in a loop, so it is restarted without delay. */
const STABLE_MS = 30_000;

export interface MonitorContext {
  logger: Logger;
  stopping: AbortSignal;
  /** Writes the state file, which includes this monitor's record. */
  save: () => void;
  warn: (message: string) => void;
  onFailure: () => void;
  untilDependenciesUp: () => Promise<unknown>;
}

/** Keeps one part running, whether it started the process or adopted it. */
export class Monitor {
  private launchConfig: LaunchConfig | undefined;
  private starting: Promise<void> | undefined;
  private hasBeenUp: boolean;
  private backoffMs = 0;
  private lastAttemptAt = -Infinity;

  constructor(
    readonly part: Part,
    readonly record: PartRecord,
    private readonly context: MonitorContext,
  ) {
    this.hasBeenUp = record.ready;
    record.orphaned = true;
  }

  /** Nothing runs, and nothing can be restarted: the first start failed, or an orphan died. */
  get hasGivenUp(): boolean {
    return this.launchConfig === undefined && !isAlive(this.record);
  }

  learn(launchConfig: LaunchConfig): void {
    this.launchConfig ??= launchConfig;
    delete this.record.orphaned;
  }

  /** Starts the part now if it is down, and rejects with the reason if it cannot. */
  async ensureUp(): Promise<void> {
    if (isUp(this.record)) return;
    this.starting ??= this.start().finally(() => (this.starting = undefined));
    await this.starting;
  }

  async settled(): Promise<void> {
    await this.starting?.catch(() => undefined);
  }

  restartIfDue(): void {
    if (this.launchConfig === undefined || this.starting !== undefined || isUp(this.record)) return;
    const elapsedMs = performance.now() - this.lastAttemptAt;
    if (elapsedMs < this.backoffMs) return;
    this.backoffMs =
      elapsedMs > STABLE_MS ? 0 : Math.min(this.backoffMs * 2 || FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
    const { logger } = this.context;
    logger.warn({ part: this.part }, 'Restarting a part that is down');
    this.ensureUp().catch((error: unknown) => logger.error({ part: this.part }, messageOf(error)));
  }

  private async start(): Promise<void> {
    const { part, record, launchConfig, context } = this;
    if (launchConfig === undefined)
      throw new Error(`Cannot restart ${TITLES[part]} with these settings. Run \`billonce down\`.`);
    try {
      record.ready = false;
      // An orphan that was still starting is not worth adopting.
      if (record.process !== undefined) await stopProcess(record.process);
      await context.untilDependenciesUp();
      await this.launch(launchConfig);
      record.ready = this.hasBeenUp = true;
      context.save();
      context.logger.info({ part, partPid: record.process?.pid }, 'Ready');
    } catch (error) {
      // Settings that never worked are not retried, and do not bind the next command.
      if (!this.hasBeenUp) this.launchConfig = undefined;
      context.onFailure();
      throw error;
    } finally {
      this.lastAttemptAt = performance.now();
    }
  }

  private async launch(launchConfig: LaunchConfig, { afresh = false } = {}): Promise<void> {
    const { part, record, context } = this;
    const server = await prepareServer(part, launchConfig);
    context.stopping.throwIfAborted();

    const started = startProcess(server, launchConfig.home.logFile(part), { detached: true });
    record.process = started.identity;
    context.save();
    try {
      await untilReady(TITLES[part], server, started);
    } catch (error) {
      if (afresh || !server.disposableData || !cannotReadData(server, started)) throw error;
      context.warn(await server.disposableData.setAside());
      await this.launch(launchConfig, { afresh: true });
    }
  }
}
