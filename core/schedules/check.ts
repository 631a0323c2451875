import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { checkSchedule } from '../../workflows/scheduled-billing.js';
import { type Connections, checkAccount } from '../connections.js';
import { Refusal } from '../platform/errors.js';
import { type Settings, required } from '../platform/settings.js';
import { readRows } from '../sources/read-rows.js';
import type { Source } from '../sources/types.js';
import { lastBillingTime, nextBillingTimes } from './calendar.js';
import { closeCheck, openCheck } from './check-queries.js';
import { scheduleIdOf } from './firing.js';
import type { Schedule } from './schedule.js';
import { hasContent, sourceFor } from './source.js';
import { isNamed } from './temporal-schedule.js';

const WORKER_TIMEOUT = '30 seconds';
const PROBLEMS_SHOWN = 20;

/** Refuses now what would otherwise fail at period's end, and says what could not be checked. */
export async function checkNewSchedule(
  connections: Connections,
  schedule: Schedule,
): Promise<string[]> {
  if (schedule.ceiling) required(connections.settings, 'BILLONCE_VAULT_TOKEN');
  await checkAccount(connections);
  const sample = await findSample(schedule, connections.settings);
  const obstacles = await askWorker(connections, schedule);
  const problems = [...(obstacles ?? []), ...(sample ? await problemsIn(sample, schedule) : [])];
  if (problems.length > 0) throw new Refusal('The schedule was not created.', problems);
  return [
    ...(sample
      ? []
      : ['The source has no rows for the next or the last period, so its columns are unchecked.']),
    ...(obstacles ? [] : ['No worker answered. Nothing is billed until one runs.']),
  ];
}

interface Sample {
  period: string;
  source: Source;
}

export async function findSample(
  schedule: Schedule,
  settings: Settings,
): Promise<Sample | undefined> {
  const { timing } = schedule;
  const times = [...nextBillingTimes(timing, Date.now(), 1), lastBillingTime(timing, Date.now())];
  for (const { period } of times) {
    const source = sourceFor(schedule, period, settings);
    if (source.kind === 'file' && !existsSync(source.path)) continue;
    if (await hasContent(source)) return { period, source };
  }
  return undefined;
}

async function problemsIn({ period, source }: Sample, { options }: Schedule): Promise<string[]> {
  const reading = readRows(source, options);
  const batches = reading.batches[Symbol.asyncIterator]();
  while (!(await batches.next()).done);
  return reading
    .summary()
    .problems.slice(0, PROBLEMS_SHOWN)
    .map(({ line, cause }) => `${period}, line ${line}: ${cause}`);
}

async function askWorker(
  connections: Connections,
  schedule: Schedule,
): Promise<string[] | undefined> {
  const client = await connections.temporal();
  const checkId = randomUUID();
  await openCheck(connections.database, checkId, schedule);
  try {
    await client.workflow.execute<typeof checkSchedule>('checkSchedule', {
      workflowId: `${scheduleIdOf(connections, schedule.series)}-check-${checkId}`,
      taskQueue: connections.settings.BILLONCE_TASK_QUEUE,
      args: [checkId],
      workflowExecutionTimeout: WORKER_TIMEOUT,
    });
  } catch (error) {
    if (!isNamed(error, 'WorkflowFailedError')) {
      await closeCheck(connections.database, checkId);
      throw error;
    }
  }
  return closeCheck(connections.database, checkId);
}
