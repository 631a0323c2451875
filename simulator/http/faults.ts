import { z } from 'zod';
import { OPERATIONS } from '../api/routes.js';
import type { Random } from '../model/random.js';

/** These can strike any request, a replay included. */
export const TRANSPORT_FAULTS = [
  'drop_request',
  'drop_reply',
  'slow_reply',
  'hold',
  'hold_reply',
  'unavailable',
  'html_error',
  'empty_json_error',
  'rate_limit',
  'lock_timeout',
] as const;

/** These strike only a request that begins to execute, and its key remembers them. */
export const EXECUTION_FAULTS = [
  'error_before',
  'error_after',
  'error_completed_later',
  'invalid_request',
] as const;

// Checked, because a misspelt fault would never fire and its test would pass.
const faultSchema = z.strictObject({
  kind: z.enum([...TRANSPORT_FAULTS, ...EXECUTION_FAULTS]),
  operation: z.enum(OPERATIONS).optional(),
  customer: z.string().optional(),
  times: z.int().min(0).optional(),
  probability: z.number().min(0).max(1).optional(),
  delayMs: z.number().min(0).default(1000),
  // What an `invalid_request` says. Null leaves the code out.
  code: z.string().nullable().default('parameter_unknown'),
  param: z.string().optional(),
  message: z.string().optional(),
});

export type Fault = z.input<typeof faultSchema>;
export type FaultKind = Fault['kind'];
export type ArmedFault = z.output<typeof faultSchema> & { remaining: number };

export class Faults {
  readonly firedByKind: Partial<Record<FaultKind, number>> = {};
  #armed: ArmedFault[] = [];
  readonly #held: (() => void)[] = [];

  constructor(private readonly random: Random) {}

  get heldCount(): number {
    return this.#held.length;
  }

  add(input: Fault): void {
    const { data: fault, error } = faultSchema.safeParse(input);
    if (error) throw new Error(`Invalid fault: ${z.prettifyError(error)}`);
    const remaining = fault.times ?? (fault.probability === undefined ? 1 : Infinity);
    this.#armed.push({ ...fault, remaining });
  }

  clear(): void {
    this.#armed = [];
    this.releaseHeld();
  }

  /** Fires the earliest added fault of these kinds that strikes the request. */
  draw(
    kinds: readonly FaultKind[],
    request: { operation: string; customer: string | null },
  ): ArmedFault | undefined {
    const fault = this.#armed.find(
      ({ kind, remaining, operation, customer, probability }) =>
        remaining > 0 &&
        kinds.includes(kind) &&
        (operation === undefined || operation === request.operation) &&
        (customer === undefined || customer === request.customer) &&
        (probability === undefined || this.random() < probability),
    );
    if (fault) {
      fault.remaining--;
      this.firedByKind[fault.kind] = (this.firedByKind[fault.kind] ?? 0) + 1;
    }
    return fault;
  }

  hold(): Promise<void> {
    return new Promise((release) => this.#held.push(release));
  }

  releaseHeld(): void {
    for (const release of this.#held.splice(0)) release();
  }
}
