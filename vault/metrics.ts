import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Pacer } from './pacer.js';

export interface Metrics {
  registry: Registry;
  requests: Counter<'verdict'>;
  stripeAnswers: Counter<'endpoint' | 'status'>;
  stripeSeconds: Histogram<'endpoint'>;
}

export function createMetrics(pacer: Pacer): Metrics {
  const registry = new Registry();
  const registers = [registry];
  new Gauge({
    name: 'billonce_vault_waiting_requests',
    help: 'Requests waiting for their turn at Stripe',
    registers,
    collect(): void {
      this.set(pacer.waiting);
    },
  });
  new Gauge({
    name: 'billonce_vault_in_flight_requests',
    help: 'Requests that hold one of the places in flight',
    registers,
    collect(): void {
      this.set(pacer.inFlight);
    },
  });
  return {
    registry,
    requests: new Counter({
      name: 'billonce_vault_requests_total',
      help: 'Requests to the proxy, by verdict: allowed, or the refusal code',
      labelNames: ['verdict'],
      registers,
    }),
    stripeAnswers: new Counter({
      name: 'billonce_vault_stripe_answers_total',
      help: "Forwarded requests, by Stripe's HTTP status, or lost if no answer came",
      labelNames: ['endpoint', 'status'],
      registers,
    }),
    stripeSeconds: new Histogram({
      name: 'billonce_vault_stripe_seconds',
      help: 'How long Stripe took to answer',
      labelNames: ['endpoint'],
      buckets: [0.01, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
      registers,
    }),
  };
}
