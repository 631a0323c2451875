import { type BillingTime, type Timing, billingTimesBetween } from './calendar.js';
import type { ScheduleCeiling } from './ceiling.js';
import type { SourceTemplate } from './source-template.js';

/** What `schedule create` is given. It holds no secret. */
export interface Schedule {
  series: string;
  timing: Timing;
  source: SourceTemplate;
  /** How the source is read. Only the reader interprets them. */
  options: object;
  batched: boolean;
  /** A source with no rows means that nothing is owed, rather than that the rows are late. */
  allowEmpty?: boolean;
  /** A copy, to refuse early. The one that binds is the vault's. */
  ceiling?: ScheduleCeiling;
}

export type PauseOrigin = 'command' | 'temporal';

export interface StoredSchedule extends Schedule {
  paused: boolean;
  pausedBy: PauseOrigin | null;
  /** Release 0.1.0 kept it in Temporal, and it was read from there. */
  imported: boolean;
  createdAt: Date;
  /** When it was created, resumed by a command, or restored from a dump. */
  activeSince: Date;
}

/** The periods that a schedule may take up without a trigger, unless it is paused. */
export function duePeriods({ timing, activeSince }: StoredSchedule, nowMs: number): BillingTime[] {
  return billingTimesBetween(timing, activeSince.getTime(), nowMs);
}
