import type { Client, Connection } from '@temporalio/client';
import type { Environment, Settings } from '../platform/settings.js';
import { clientOptions, sdk } from '../platform/temporal.js';
import { hasSearchAttributes } from '../runs/search-attributes.js';
import { SEARCH_ATTRIBUTES } from '../../workflows/messages.js';
import {
  type Examination,
  TIMEOUT_MS,
  type Verdict,
  failed,
  notRunning,
  ok,
  warning,
} from './examination.js';

/** A poll lasts up to a minute, and Temporal lists a dead worker's for five. */
const POLL_IS_FRESH_MS = 90_000;

export async function examineTemporal(
  exam: Examination,
  settings: Settings,
  environment: Environment,
): Promise<void> {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = settings;
  let connection: Connection | undefined;
  const up = await exam.check(
    'temporal',
    async () => {
      if (address === undefined) return notRunning('TEMPORAL_ADDRESS');
      // With no interceptors, a call that fails is not tried again.
      const options = { ...(await clientOptions(settings, environment)), interceptors: [] };
      const { workflowService } = (connection = sdk.Connection.lazy(options));
      await inTime(connection, () => workflowService.describeNamespace({ namespace }));
      return ok(`namespace ${namespace} at ${address}`);
    },
    'Check that Temporal is up at TEMPORAL_ADDRESS, that TEMPORAL_NAMESPACE exists, ' +
      'and TEMPORAL_API_KEY or the TLS settings if it needs them.',
  );
  if (up && connection) {
    const client = new sdk.Client({ connection, namespace });
    await inTime(connection, () =>
      Promise.all([
        exam.check('search attributes', () => judgeSearchAttributes(client)),
        exam.check('worker', () => judgeWorkers(client, settings)),
      ]),
    );
  }
  await connection?.close();
}

function inTime<Result>(connection: Connection, ask: () => Promise<Result>): Promise<Result> {
  return connection.withDeadline(Date.now() + TIMEOUT_MS, ask);
}

async function judgeSearchAttributes(client: Client): Promise<Verdict> {
  const names = Object.values(SEARCH_ATTRIBUTES)
    .map(({ name }) => name)
    .join(', ');
  if (await hasSearchAttributes(client)) return ok(names);
  return warning(
    'not all registered yet',
    `The first run adds them if it may. If it may not, as on Temporal Cloud, add ${names} as Keyword attributes.`,
  );
}

async function judgeWorkers({ workflowService }: Client, settings: Settings): Promise<Verdict> {
  const name = settings.BILLONCE_TASK_QUEUE;
  const { pollers } = await workflowService.describeTaskQueue({
    namespace: settings.TEMPORAL_NAMESPACE,
    taskQueue: { name },
  });
  const fresh = pollers.filter(
    ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLL_IS_FRESH_MS,
  );
  return fresh.length > 0
    ? ok(`${fresh.length} polling the task queue ${name}`)
    : failed(
        `none is polling the task queue ${name}`,
        'Run `billonce worker` or `billonce up`, with the same BILLONCE_TASK_QUEUE.',
      );
}
