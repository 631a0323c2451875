import type { BillSteps } from '../core/collection/collect-bill.js';
import type { AttemptRef } from '../core/domain/bill.js';
import type { Outcome } from '../core/domain/outcome.js';

/** A confirm that another worker ran is never seen here, so only the latest answers are kept. */
const MAX_UNRECORDED = 10_000;

/**
 * Once the worker is stopping, no step that calls Stripe starts. A child's `confirm` is then at the
 * mercy of Temporal, which may leave it for the next worker, so `finish` records those answers.
 */
export class Drain {
  readonly #unrecorded = new Map<string, () => Promise<unknown>>();

  constructor(private readonly stopping: AbortSignal) {}

  around(steps: BillSteps): BillSteps {
    const unlessStopping =
      <Result>(step: (ticket: AttemptRef) => Promise<Result>) =>
      async (ticket: AttemptRef): Promise<Result> => {
        this.stopping.throwIfAborted();
        return step(ticket);
      };
    return {
      reserve: unlessStopping(steps.reserve),
      follow: unlessStopping(steps.follow),
      withdraw: unlessStopping(steps.withdraw),
      charge: unlessStopping(async (ticket) => {
        const outcome = await steps.charge(ticket);
        if (outcome.kind !== 'passed') this.#remember(steps, ticket, outcome);
        return outcome;
      }),
      confirm: async (ticket, outcome) => {
        const turn = await steps.confirm(ticket, outcome);
        this.#unrecorded.delete(ticket.key);
        return turn;
      },
    };
  }

  /** Confirming twice is safe. One that fails here is settled by the next worker, as after a crash. */
  async finish(): Promise<void> {
    await Promise.allSettled([...this.#unrecorded.values()].map((record) => record()));
  }

  #remember(steps: BillSteps, ticket: AttemptRef, outcome: Outcome): void {
    // Anything else is no answer about the money, and must not halt a run long after it was true.
    if (!('paymentIntent' in outcome)) return;
    this.#unrecorded.set(ticket.key, () => steps.confirm(ticket, outcome));
    const [oldest = ''] = this.#unrecorded.keys();
    if (this.#unrecorded.size > MAX_UNRECORDED) this.#unrecorded.delete(oldest);
  }
}
