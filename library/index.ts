// What `import ... from 'billonce'` gives. The command line calls the same functions.
export { type Plan, type PlanOptions, type Rows, plan, readPlan } from './plan.js';
export { type SignalOptions, type Signalled, signal } from './signal.js';
export { type StartOptions, start } from './start.js';
export { type WaitOptions, status, wait } from './status.js';
export type { CallOptions, Run } from './call.js';

export type { RunCommand, RunName } from '../billing/run.js';
export type { Status as BillStatus } from '../billing/statuses.js';
export type { GuardOptions } from '../intake/planning/guards.js';
export type { ReadOptions, Source } from '../intake/reading/types.js';
export { Refusal } from '../platform/errors.js';
export type { StatusDetails } from '../runs/status-details.js';
export type { RunStatus } from '../runs/status.js';
