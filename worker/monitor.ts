import Fastify from 'fastify';
import { Gauge, Registry } from 'prom-client';
import { openDatabase } from '../core/platform/database.js';
import { readLedgerMetrics } from './ledger-metrics.js';

/** Inside Prometheus's default timeout of ten seconds. */
const DATABASE_TIMEOUT_MS = 4000;

export interface Monitored {
  databaseUrl: string;
  /** The worker's own metrics. */
  registry: Registry;
  isPolling: () => boolean;
  temporalAnswers: () => Promise<boolean>;
}

/**
 * Serves `/healthz`, `/readyz` and `/metrics`, and gives a way to close them. A restart fixes no
 * outage, so `/healthz` checks no other server; a worker that can no longer poll exits.
 */
export async function serveMonitor(
  address: { host: string; port: number },
  { databaseUrl, registry, isPolling, temporalAnswers }: Monitored,
): Promise<() => Promise<void>> {
  // Not the worker's pool: a scrape takes nothing from billing, and a busy worker is still ready.
  const database = openDatabase(databaseUrl, {
    max: 2,
    connectionTimeoutMillis: DATABASE_TIMEOUT_MS,
    query_timeout: DATABASE_TIMEOUT_MS,
  });
  const up = new Gauge({
    name: 'billonce_worker_up',
    help: '1 while this worker is polling, can read the ledger, and can reach Temporal',
    labelNames: ['check'],
    registers: [registry],
  });

  const server = Fastify({ forceCloseConnections: true });
  server.get('/healthz', () => ({ polling: isPolling() }));
  server.get('/readyz', async (_request, reply) => {
    const [answer, temporal] = await Promise.all([
      database.query('SELECT').catch(() => undefined),
      temporalAnswers(),
    ]);
    const checks = { polling: isPolling(), database: answer !== undefined, temporal };
    return reply.code(Object.values(checks).every(Boolean) ? 200 : 503).send(checks);
  });
  server.get('/metrics', async (_request, reply) => {
    const [ledger, temporal] = await Promise.all([
      readLedgerMetrics(database).catch(() => undefined),
      temporalAnswers(),
    ]);
    const checks = { polling: isPolling(), database: ledger !== undefined, temporal };
    for (const [check, passes] of Object.entries(checks)) up.set({ check }, Number(passes));
    const all = Registry.merge(ledger ? [registry, ledger] : [registry]);
    return reply.type(all.contentType).send(await all.metrics());
  });

  await server.listen(address);
  return async () => {
    await server.close();
    await database.end();
  };
}
