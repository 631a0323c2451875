import { failure } from '../model/errors.js';
import type { Failure } from '../model/records.js';

/** What is left out is unlimited. */
interface LimitFigures {
  globalPerSecond?: number;
  endpointPerSecond?: number;
  concurrency?: number;
  endpointConcurrency?: number;
}
export type Limits = 'none' | 'live' | 'sandbox' | LimitFigures;

const PRESETS: Record<Extract<Limits, string>, LimitFigures> = {
  none: {},
  live: { globalPerSecond: 100, endpointPerSecond: 25, concurrency: 50 },
  sandbox: { globalPerSecond: 25, endpointPerSecond: 25, concurrency: 50 },
};

export function rateLimited(reason: string): Failure {
  const headers = { 'Stripe-Rate-Limited-Reason': reason };
  return failure(429, 'Request rate limit exceeded.', { code: 'rate_limit', headers });
}

/** A token bucket that holds one second's worth, and a count of requests in flight. */
class Allowance {
  inFlight = 0;
  #spent = 0;
  #refilledAtMs = performance.now();

  exceeded(perSecond = Infinity, concurrency = Infinity): 'rate' | 'concurrency' | undefined {
    const nowMs = performance.now();
    const refill =
      perSecond === Infinity ? Infinity : ((nowMs - this.#refilledAtMs) * perSecond) / 1000;
    this.#spent = Math.max(0, this.#spent - refill);
    this.#refilledAtMs = nowMs;
    if (this.#spent + 1 > Math.max(1, perSecond)) return 'rate';
    return this.inFlight >= concurrency ? 'concurrency' : undefined;
  }

  take(): void {
    this.#spent++;
    this.inFlight++;
  }

  refill(): void {
    this.#spent = 0;
  }
}

/** Runs on real time: skipping a day gives a client no extra requests. */
export class Limiter {
  #figures: LimitFigures = {};
  readonly #global = new Allowance();
  readonly #byOperation = new Map<string, Allowance>();

  set(limits: Limits): void {
    this.#figures = typeof limits === 'string' ? PRESETS[limits] : limits;
    for (const allowance of [this.#global, ...this.#byOperation.values()]) allowance.refill();
  }

  /** Returns the refusal, or takes a place that `leave` must give back. */
  enter(operation: string): Failure | undefined {
    const { globalPerSecond, concurrency, endpointPerSecond, endpointConcurrency } = this.#figures;
    const globalExcess = this.#global.exceeded(globalPerSecond, concurrency);
    if (globalExcess) return rateLimited(`global-${globalExcess}`);
    const endpoint = this.#endpoint(operation);
    const endpointExcess = endpoint.exceeded(endpointPerSecond, endpointConcurrency);
    if (endpointExcess) return rateLimited(`endpoint-${endpointExcess}`);
    this.#global.take();
    endpoint.take();
    return undefined;
  }

  leave(operation: string): void {
    this.#global.inFlight--;
    this.#endpoint(operation).inFlight--;
  }

  #endpoint(operation: string): Allowance {
    const allowance = this.#byOperation.get(operation) ?? new Allowance();
    this.#byOperation.set(operation, allowance);
    return allowance;
  }
}
