import { Counter, Histogram, type Registry } from 'prom-client';
import type { BillSteps } from '../core/collection/collect-bill.js';

/** Gives a wrapper that counts and times a bill's steps. */
export function measureSteps(registry: Registry): (steps: BillSteps) => BillSteps {
  const outcomes = new Counter({
    name: 'billonce_steps_total',
    help: "Steps that this worker has run, by outcome: Stripe's answer, recorded, or error",
    labelNames: ['step', 'outcome'],
    registers: [registry],
  });
  const durations = new Histogram({
    name: 'billonce_step_seconds',
    help: 'How long a step took, with its wait in the vault',
    labelNames: ['step'],
    buckets: [0.01, 0.05, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60],
    registers: [registry],
  });

  function measured<Input extends unknown[], Result extends object>(
    step: keyof BillSteps,
    run: (...input: Input) => Promise<Result>,
  ): (...input: Input) => Promise<Result> {
    // A rate misses the first count of a series that did not start from zero.
    outcomes.inc({ step, outcome: 'error' }, 0);
    return async (...input) => {
      const stopTimer = durations.startTimer({ step });
      let outcome = 'error';
      try {
        const result = await run(...input);
        outcome = 'kind' in result ? String(result.kind) : 'recorded';
        return result;
      } finally {
        stopTimer();
        outcomes.inc({ step, outcome });
      }
    };
  }

  return (steps) => ({
    reserve: measured('reserve', steps.reserve),
    charge: measured('charge', steps.charge),
    follow: measured('follow', steps.follow),
    withdraw: measured('withdraw', steps.withdraw),
    confirm: measured('confirm', steps.confirm),
  });
}
