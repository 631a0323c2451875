import type { Client } from '@temporalio/client';
import { until } from './installation.js';

/** Every execution but the events poller's, once they have all closed and been listed so. */
export function closedExecutions(client: Client) {
  return until(async () => {
    const executions = [];
    const query = `WorkflowType != 'followStripe'`;
    for await (const { type, status, historyLength, raw } of client.workflow.list({ query })) {
      if (status.name === 'RUNNING') return undefined;
      executions.push({
        type,
        events: historyLength,
        transitions: Number(raw.stateTransitionCount),
      });
    }
    return executions;
  });
}

type Executions = Awaited<ReturnType<typeof closedExecutions>>;

export const transitionsIn = (executions: Executions) =>
  executions.reduce((sum, { transitions }) => sum + transitions, 0);

export const longestOf = (executions: Executions) =>
  executions.reduce((longest, { events }) => Math.max(longest, events), 0);
