import type { QueryDefinition, SignalDefinition } from '@temporalio/common';
import type { Progress } from '../activities/survey.js';
import type { RunCommand, RunName } from '../core/domain/run.js';

/** The names that clients and workflows share. Nothing here loads the workflow runtime. */

export interface BillingInput extends RunName {
  /** What one turn of the workflow hands to the next. */
  seenRevision?: number;
  afterSeq?: number;
  /** The length of history at which the workflow continues as new. */
  historyLimit?: number;
}

/** `committed`: the sender has put the command in the ledger, so it must not be applied again later. */
export type CommandSignal = SignalDefinition<[{ committed: boolean }?], RunCommand>;

export const commandSignal = (name: RunCommand): CommandSignal =>
  ({ type: 'signal', name }) as CommandSignal;
export const wakeSignal = { type: 'signal', name: 'wake' } as SignalDefinition;
export const pageStartedSignal = { type: 'signal', name: 'pageStarted' } as SignalDefinition<
  [number]
>;
export const progressQuery = { type: 'query', name: 'progress' } as QueryDefinition<
  Progress | undefined
>;

/** Ends the id of the workflow that drives a run's refunds. */
export const REFUNDS = 'refunds';

/** The task queue comes first, so that two ledgers can share a namespace. */
export function workflowIdOf(taskQueue: string, run: RunName, ...within: string[]): string {
  return [taskQueue, run.series, run.period, ...within].join(':');
}

export const SEARCH_ATTRIBUTES = {
  series: { name: 'BillingSeries', type: 'KEYWORD' },
  period: { name: 'BillingPeriod', type: 'KEYWORD' },
  customer: { name: 'BillingCustomer', type: 'KEYWORD' },
} as const;

interface Attribute {
  key: (typeof SEARCH_ATTRIBUTES)[keyof typeof SEARCH_ATTRIBUTES];
  value: string;
}

export function searchAttributesOf(run: RunName, customer?: string): Attribute[] {
  return [
    { key: SEARCH_ATTRIBUTES.series, value: run.series },
    { key: SEARCH_ATTRIBUTES.period, value: run.period },
    ...(customer === undefined ? [] : [{ key: SEARCH_ATTRIBUTES.customer, value: customer }]),
  ];
}
