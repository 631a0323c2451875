import { randomUUID } from 'node:crypto';
import { onTestFinished, vi } from 'vitest';
import { batchCollector } from '../../core/collection/batch.js';
import { collectBill } from '../../core/collection/collect-bill.js';
import { billSteps } from '../../core/collection/steps.js';
import { Connections } from '../../core/connections.js';
import { pollEvents } from '../../core/reconciliation/poll-events.js';
import { finishRefunds, nextRefundAction, refundPage } from '../../core/refunds/lifecycle.js';
import { closeBills, finishRun, pauseOnSpike, reconcileRun } from '../../core/runs/lifecycle.js';
import { nextAction, nextPage } from '../../core/runs/next-action.js';
import { matchEarlierPayments, mintPeriodKey } from '../../core/runs/prepare.js';
import { wakeRun } from '../../core/runs/workflow.js';
import { DAY_MS } from './clock.js';
import { RUN, startAccount, startServices } from './services.js';

/** A run that needs more actions than this at one moment is spinning. */
const MOST_ACTIONS = 30;
const NEVER = new AbortController().signal;

/** The workflows that the product has started and that have not ended, by id. */
const open = new Map();

/** Stands in for Temporal's client. It only notes which workflows were asked for. */
const temporal = {
  options: { namespace: 'default' },
  withDeadline: (_deadline, call) => call(),
  workflowService: { countWorkflowExecutions: async () => ({}) },
  workflow: {
    signalWithStart: async (type, { workflowId, taskQueue, args: [run] }) =>
      void open.set(workflowId, { type, taskQueue, run }),
    getHandle: (id) => ({
      describe: async () => ({ status: { name: open.has(id) ? 'RUNNING' : 'COMPLETED' } }),
    }),
  },
};

/**
 * An installation that needs PostgreSQL and no Temporal. The whole library works with its
 * `environment`, but nothing is collected until the test calls `work`, `drive` or `passDays`, which
 * call the workflows' activities. Give it another's `account` to share Stripe and the clock.
 */
export async function startInstallation({ account, env, ...options } = {}) {
  account ??= await startAccount(options);
  const standIn = vi.spyOn(Connections.prototype, 'temporal').mockResolvedValue(temporal);
  onTestFinished(() => standIn.mockRestore());
  // Nothing calls this address. Without one, the library would start a Temporal of its own.
  const TEMPORAL_ADDRESS = new URL(account.stripeUrl).host;
  const services = await startServices(account, { ...options, env: { TEMPORAL_ADDRESS, ...env } });

  const { settings } = services.connections;
  const context = {
    ...(await services.workerConnections.context()),
    wake: (run) => wakeRun(temporal, settings, run),
    stopping: NEVER,
  };
  const steps = billSteps(context);
  const collectBatch = batchCollector(context, steps, async () => undefined);
  const driver = randomUUID();

  async function collectDueBills(caller) {
    for (let afterSeq = 0, hasNext = true; hasNext;) {
      const { page } = await nextPage(context, caller, afterSeq);
      if (page === undefined) return;
      const { faulted, spike } = await collectBatch(page, 1, NEVER);
      if (spike) return pauseOnSpike(context, caller, spike);
      // A second fault fails the test, where a child workflow would go on retrying.
      for (const bill of faulted) await collectBill(steps, bill);
      ({ throughSeq: afterSeq, hasNext } = page);
    }
  }

  /** Takes the run's next actions until it must wait, and says whether it has ended. */
  async function drive({ series, period } = RUN, { finish = true } = {}) {
    const run = { series, period };
    const caller = { ...run, driver, seenRevision: 0 };
    for (let count = 0; count < MOST_ACTIONS; count++) {
      const action = await nextAction(context, caller);
      switch (action?.next) {
        case 'prepare':
          await mintPeriodKey(context, run);
          await matchEarlierPayments(context, run);
          break;
        case 'collect':
          await collectDueBills(caller);
          break;
        case 'close':
          await closeBills(context, run);
          break;
        case 'finish':
          if (!finish) return false;
          await reconcileRun(context, run);
          if (await finishRun(context, run)) return true;
          break;
        default:
          return action === undefined;
      }
    }
    throw new Error(`The run of ${period} never comes to rest`);
  }

  /** The same for the run's refunds. */
  async function driveRefunds(run = RUN) {
    for (let count = 0; count < MOST_ACTIONS; count++) {
      const { next } = await nextRefundAction(context, run);
      if (next === 'wait') return false;
      if (next === 'refund') await refundPage(context, run, NEVER);
      else if (await finishRefunds(context, run)) return true;
    }
    throw new Error(`The refunds of ${run.period} never come to rest`);
  }

  /** Drives each workflow that the product has started here, until all must wait. */
  async function work() {
    const drivers = { monthlyBilling: drive, refundPayments: driveRefunds };
    for (const [id, { type, taskQueue, run }] of open) {
      if (taskQueue !== settings.BILLONCE_TASK_QUEUE) continue;
      if (await drivers[type](run)) open.delete(id);
    }
  }

  /** What a worker does when time has passed: it reads Stripe's events, and works. */
  async function catchUp() {
    await pollEvents(context);
    await work();
  }

  return {
    ...services,
    workerContext: context,
    drive,
    driveRefunds,
    work,
    catchUp,
    async passDays(days) {
      for (let day = 0; day < days; day++) {
        await services.clock.advance(DAY_MS);
        await catchUp();
      }
    },
  };
}
