import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Info } from '@temporalio/activity';
import type { Connections } from '../core/connections.js';
import { writeStallOf } from '../core/runs/write-check.js';
import { SECOND_MS } from '../core/platform/duration.js';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { redactSecrets } from '../core/platform/secrets.js';
import {
  HEARTBEAT_EVERY_MS,
  type Heartbeat,
  type Stall,
  forgetWorker,
  recordHeartbeat,
} from '../core/runs/workers.js';
import { temporalAnswers } from '../core/runs/workflow.js';

/** An activity that has failed this often, and has no limit on its retries, is stuck. */
const STUCK_AT_ATTEMPT = 4;
/** Longer than the gap between two of its tries. */
const FAILURE_LASTS_MS = 45 * SECOND_MS;
const MAX_FAILURES_KEPT = 100;

/** Tells the ledger that this worker is alive and what holds it up, so that `status` can say so. */
export class WorkerHeartbeat {
  readonly #id = randomUUID();
  readonly #failures = new Map<string, Stall & { workflowId: string; atMs: number }>();

  constructor(
    private readonly connections: Connections,
    private readonly logger: Logger,
  ) {}

  /** Called with the result of each activity. */
  observe(info: Info, error?: unknown): void {
    const workflowId = info.workflowExecution?.workflowId ?? '';
    const id = `${workflowId} ${info.activityType}`;
    this.#failures.delete(id);
    if (error === undefined || this.#failures.size >= MAX_FAILURES_KEPT) return;
    const isStuck = !info.retryPolicy?.maximumAttempts && info.attempt >= STUCK_AT_ATTEMPT;
    const stall = writeStallOf(error) ?? (isStuck ? stuckActivity(info, error) : undefined);
    if (stall) this.#failures.set(id, { ...stall, workflowId, atMs: Date.now() });
  }

  async beat(outage?: Stall): Promise<void> {
    for (const [id, { atMs }] of this.#failures) {
      if (Date.now() - atMs > FAILURE_LASTS_MS) this.#failures.delete(id);
    }
    const { database, settings } = this.connections;
    const stalls: Heartbeat['stalls'] = [...(outage ? [outage] : []), ...this.#failures.values()];
    const beat = { id: this.#id, taskQueue: settings.BILLONCE_TASK_QUEUE, stalls };
    await recordHeartbeat(database, beat).catch((error: unknown) =>
      this.logger.warn({ cause: messageOf(error) }, 'Could not record the heartbeat'),
    );
  }

  /** Beats until `stopping`, and then takes the worker off the list. */
  async keepBeating(stopping: AbortSignal): Promise<void> {
    let earlier: Stall | undefined;
    while (await sleep(HEARTBEAT_EVERY_MS, true, { signal: stopping }).catch(() => false)) {
      const outage = await this.#findOutage();
      // One missed answer may be only a restart, so an outage is reported on the second.
      await this.beat(earlier && outage);
      earlier = outage;
    }
    await forgetWorker(this.connections.database, this.#id).catch(() => undefined);
  }

  async #findOutage(): Promise<Stall | undefined> {
    const { connections } = this;
    const [temporal, vault] = await Promise.all([
      connections.temporal().then(temporalAnswers, () => false),
      connections.vault.answers(),
    ]);
    if (temporal && vault) return undefined;
    return {
      cause: `the worker cannot reach ${temporal ? 'the vault' : 'Temporal'}`,
      remedy: 'Run `billonce up`, or start your own. `billonce doctor` says more.',
    };
  }
}

function stuckActivity({ activityType }: Info, error: unknown): Stall {
  return {
    cause: `the step ${activityType} keeps failing: ${redactSecrets(messageOf(error))}`,
    remedy: 'It goes on by itself once the cause is gone. `billonce doctor` may say more.',
  };
}
