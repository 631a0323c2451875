import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { activityInfo } from '@temporalio/activity';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Worker, bundleWorkflowCode } from '@temporalio/worker';
import { expect, onTestFinished, test } from 'vitest';
import { installRuntime } from '../../worker/runtime.js';
import { logger } from '../support/services.js';
import { temporalAddress } from '../support/temporal.js';

installRuntime(logger);

test('a page backs off only while many children are slow to start, and loses no result', async () => {
  const workflowsPath = fileURLToPath(new URL('slow-page.ts', import.meta.url));
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath,
    logger: new DefaultLogger('WARN'),
  });
  const connection = await NativeConnection.connect({ address: temporalAddress() });
  onTestFinished(() => connection.close());
  const taskQueue = randomUUID();
  const waitsMs = { slow: [], prompt: [], few: [] };
  const backOff = async (durationMs) => {
    waitsMs[activityInfo().workflowExecution.workflowId.split(':')[1]].push(durationMs);
    throw new Error('A wait that fails does no harm');
  };
  const activities = { backOff };
  const worker = await Worker.create({ connection, taskQueue, workflowBundle, activities });

  async function runPage(name, children, lagMs) {
    const options = { taskQueue, workflowId: `${taskQueue}:${name}`, args: [children, lagMs] };
    const page = await new Client({ connection }).workflow.start('slowPage', options);
    expect(await page.result()).toEqual([...Array(children).keys()]);
    return page.fetchHistory();
  }
  const [history] = await worker.runUntil(
    Promise.all([runPage('slow', 8, 2100), runPage('prompt', 8, 0), runPage('few', 3, 2100)]),
  );

  expect(waitsMs).toMatchObject({ prompt: [], few: [] });
  expect(waitsMs.slow[0]).toBeGreaterThanOrEqual(500);
  await Worker.runReplayHistory({ workflowBundle }, history);
});
