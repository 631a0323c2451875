// Temporal's textbook design: a child for each customer, and three regular activities in each.
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { job, steps, timeBilling } from './job.js';

const taskQueue = 'textbook';
const connection = await NativeConnection.connect({ address: job.temporalAddress });
// The server hands activities back eagerly, and the worker polls as billonce's does.
const worker = await Worker.create({
  connection,
  taskQueue,
  workflowsPath: fileURLToPath(new URL('textbook-workflows.ts', import.meta.url)),
  activities: steps,
  maxConcurrentWorkflowTaskExecutions: job.width,
  maxConcurrentActivityTaskExecutions: job.width,
  maxConcurrentWorkflowTaskPolls: 10,
  nonStickyToStickyPollRatio: 0.5,
});
const { workflow } = new Client({ connection });
await worker.runUntil(
  timeBilling((bills) =>
    workflow.execute('monthlyBilling', { taskQueue, workflowId: 'monthly', args: [bills] }),
  ),
);
await connection.close();
