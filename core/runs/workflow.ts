import type { Client } from '@temporalio/client';
import {
  type LoopInput,
  REFUNDS,
  commandSignal,
  pageStartedSignal,
  searchAttributesOf,
  wakeSignal,
  workflowIdOf,
} from '../../workflows/messages.js';
import type { Page } from '../collection/page.js';
import type { RunCommand, RunName } from '../domain/run.js';
import type { Settings } from '../platform/settings.js';
import {
  ensureSearchAttributes,
  isAboutSearchAttributes,
  untilAttributesAreKnown,
} from './search-attributes.js';

const CALL_TIMEOUT_MS = 3000;

const WORKFLOWS = {
  billing: { type: 'monthlyBilling', title: 'Billing', within: [] },
  refunds: { type: 'refundPayments', title: 'Refunds', within: [REFUNDS] },
};

/**
 * Has the run's workflow read the ledger again, and starts it if none is open. With a command that
 * is already in the ledger, the signal takes that name, so that the Temporal UI shows it.
 */
export function wakeRun(
  client: Client,
  settings: Settings,
  run: RunName,
  command?: RunCommand,
): Promise<void> {
  return wake(client, settings, run, WORKFLOWS.billing, command);
}

/** The same for the workflow that makes the run's refunds. */
export function wakeRefunds(client: Client, settings: Settings, run: RunName): Promise<void> {
  return wake(client, settings, run, WORKFLOWS.refunds);
}

function wake(
  client: Client,
  { BILLONCE_TASK_QUEUE: taskQueue }: Settings,
  { series, period }: RunName,
  { type, title, within }: (typeof WORKFLOWS)[keyof typeof WORKFLOWS],
  command?: RunCommand,
): Promise<void> {
  const run = { series, period };
  return withSearchAttributes(client, () =>
    client.workflow.signalWithStart<(input: LoopInput) => Promise<void>, unknown[]>(type, {
      workflowId: workflowIdOf(taskQueue, run, ...within),
      taskQueue,
      args: [run],
      signal: command ? commandSignal(command).name : wakeSignal.name,
      signalArgs: command ? [{ committed: true }] : [],
      typedSearchAttributes: searchAttributesOf(run),
      staticSummary: `${title} of ${period} in series \`${series}\``,
    }),
  );
}

/** Never fails: if the signal is lost, the next page starts when this one ends. */
export async function letNextPageStart(
  client: Client,
  settings: Settings,
  page: Page,
): Promise<void> {
  const handle = client.workflow.getHandle(workflowIdOf(settings.BILLONCE_TASK_QUEUE, page));
  await client
    .withDeadline(Date.now() + CALL_TIMEOUT_MS, () =>
      handle.signal(pageStartedSignal, page.afterSeq),
    )
    .catch(() => undefined);
}

export async function isWorkflowOpen(
  client: Client,
  settings: Settings,
  run: RunName,
  ...within: string[]
): Promise<boolean> {
  try {
    const handle = client.workflow.getHandle(
      workflowIdOf(settings.BILLONCE_TASK_QUEUE, run, ...within),
    );
    const { status } = await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () =>
      handle.describe(),
    );
    return status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof Error && error.name === 'WorkflowNotFoundError') return false;
    throw error;
  }
}

export function temporalAnswers(client: Client): Promise<boolean> {
  return client
    .withDeadline(Date.now() + CALL_TIMEOUT_MS, () => client.workflowService.getSystemInfo({}))
    .then(
      () => true,
      () => false,
    );
}

export function workflowLink(settings: Settings, run: RunName): string | undefined {
  const base = settings.BILLONCE_TEMPORAL_UI_URL?.replace(/\/$/, '');
  const id = encodeURIComponent(workflowIdOf(settings.BILLONCE_TASK_QUEUE, run));
  return base && `${base}/namespaces/${settings.TEMPORAL_NAMESPACE}/workflows/${id}`;
}

/** Starts a workflow, registering our search attributes first if the namespace turns out to lack them. */
export async function withSearchAttributes(
  client: Client,
  start: () => Promise<unknown>,
): Promise<void> {
  try {
    await start();
  } catch (error) {
    if (!isAboutSearchAttributes(error)) throw error;
    await ensureSearchAttributes(client);
    await untilAttributesAreKnown(start);
  }
}
