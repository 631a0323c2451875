// What `import ... from 'billonce'` gives. The command line calls the same functions.
export { type Plan, type PlanOptions, type Rows, plan, readPlan } from './plans/plan.js';
export { type SignalOptions, type Signalled, signal } from './runs/signal.js';
export { type StartOptions, start } from './plans/start.js';
export { type WaitOptions, status, wait } from './runs/status.js';
export type { CallOptions, Run } from './call.js';

export type { RunCommand, RunName } from './domain/run.js';
export type { Status as BillStatus } from './domain/statuses.js';
export type { GuardOptions } from './plans/guards.js';
export type { ReadOptions, Source } from './sources/types.js';
export { Refusal } from './platform/errors.js';
export type { StatusDetails } from './runs/status-details.js';
export type { RunStatus } from './runs/run-status.js';
