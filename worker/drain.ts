import type { BillSteps } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';

/** A confirm that another worker ran is never seen here, so only the latest answers are kept. */
const MAX_UNRECORDED = 10_000;

/**
 * Once the worker is stopping, no step that calls Stripe starts. Temporal may leave a child's
 * `confirm` for the next worker, so `finish` records the outcomes of this worker's last charges.
 */
export class Drain {
  readonly #unrecorded = new Map<string, () => Promise<unknown>>();

  constructor(private readonly stopping: AbortSignal) {}

  around(steps: BillSteps): BillSteps {
    const unlessStopping =
      <Result>(step: (ref: AttemptRef) => Promise<Result>) =>
      async (ref: AttemptRef): Promise<Result> => {
        this.stopping.throwIfAborted();
        return step(ref);
      };
    return {
      reserve: unlessStopping(steps.reserve),
      follow: unlessStopping(steps.follow),
      withdraw: unlessStopping(steps.withdraw),
      charge: unlessStopping(async (ref) => {
        const outcome = await steps.charge(ref);
        if (outcome.kind !== 'passed') this.#remember(steps, ref, outcome);
        return outcome;
      }),
      confirm: async (ref, outcome) => {
        const result = await steps.confirm(ref, outcome);
        this.#unrecorded.delete(ref.key);
        return result;
      },
    };
  }

  /** Confirming twice is safe. One that fails here is settled by the next worker, as after a crash. */
  async finish(): Promise<void> {
    await Promise.allSettled([...this.#unrecorded.values()].map((record) => record()));
  }

  #remember(steps: BillSteps, ref: AttemptRef, outcome: Outcome): void {
    // Only a PaymentIntent's state is kept. A stale `blocked` outcome would halt a healthy run.
    if (!('paymentIntent' in outcome)) return;
    this.#unrecorded.set(ref.key, () => steps.confirm(ref, outcome));
    const [oldest = ''] = this.#unrecorded.keys();
    if (this.#unrecorded.size > MAX_UNRECORDED) this.#unrecorded.delete(oldest);
  }
}
