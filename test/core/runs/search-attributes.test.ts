import { Connection } from '@temporalio/client';
import { expect, test, vi } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { temporalAddress } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';

async function newNamespace() {
  const namespace = `test-${crypto.randomUUID()}`;
  const connection = await Connection.connect({ address: temporalAddress() });
  const { workflowService } = connection;
  await workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  await waitUntil(() => workflowService.countWorkflowExecutions({ namespace }).catch(() => false));
  await connection.close();
  return namespace;
}

test('nothing is approved until the namespace has the search attributes, however late they show', async () => {
  const env = { TEMPORAL_NAMESPACE: await newNamespace() };
  const billing = await startBilling({ customers: 1, worker: false, env });
  const { operatorService } = billing.temporal.connection;
  const add = operatorService.addSearchAttributes.bind(operatorService);
  const adding = vi.spyOn(operatorService, 'addSearchAttributes');

  adding.mockRejectedValue(new Error('not authorized'));
  await expect(billing.start(billsFor(1))).rejects.toThrow('Have its administrator add them');
  await expect(billing.status()).rejects.toThrow('There is no run');

  // A cluster answers before each of its hosts knows of them.
  adding.mockImplementation(async (request) => void setTimeout(() => add(request), 1500));
  expect(await billing.start(billsFor(1))).toEqual(RUN);
});
