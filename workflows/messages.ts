import type { QueryDefinition, SignalDefinition } from '@temporalio/common';
import type { Progress } from '../activities/index.js';
import type { RunCommand, RunName } from '../core/domain/run.js';

/** The names that clients and workflows share. Nothing here loads the workflow runtime. */

export interface LoopInput extends RunName {
  /** The length of history at which the workflow continues as new. */
  historyLimit?: number;
}

export interface BillingInput extends LoopInput {
  /** These two are carried over when the workflow continues as new. */
  seenRevision?: number;
  afterSeq?: number;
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

/** The suffix of the id of a run's refund workflow. */
export const REFUNDS = 'refunds';

/** The task queue comes first, so that two ledgers can share a namespace. */
export function workflowIdOf(taskQueue: string, run: RunName, ...within: string[]): string {
  return [taskQueue, run.series, run.period, ...within].join(':');
}

/** The namespace must have these. */
export const SEARCH_ATTRIBUTES = {
  series: { name: 'BillingSeries', type: 'KEYWORD' },
  period: { name: 'BillingPeriod', type: 'KEYWORD' },
  customer: { name: 'BillingCustomer', type: 'KEYWORD' },
} as const;

/** The status in which a child left its bill. It is set only where the namespace has it. */
export const OUTCOME_ATTRIBUTE = { name: 'BillingOutcome', type: 'KEYWORD' } as const;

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
