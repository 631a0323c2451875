import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '../core/platform/database.js';
import { Refusal, messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { migrate } from '../core/platform/migrations.js';
import { accountFinder } from './account.js';
import { createApi } from './api.js';
import { Grants } from './grants.js';
import { Keys } from './keys.js';
import { Meter } from './meter.js';
import { createMetrics } from './metrics.js';
import { Pacer, choosePace } from './pacer.js';
import { portalChecker } from './portal.js';
import { Passage, type ProxyParts } from './proxy.js';
import { vaultSchema } from './schema.js';
import { VaultKeyMaker, hashOf } from './secrets.js';
import { Upstream } from './upstream.js';

export interface VaultOptions {
  databaseUrl: string;
  stripeKey: string;
  /** Stripe itself, if left out. */
  stripeApiBase?: string;
  adminToken: string;
  workerToken: string;
  host: string;
  port: number;
  /** Charges a second. */
  rate?: number;
  concurrency?: number;
  upstreamTimeoutMs: number;
  logger: Logger;
}

export interface RunningVault {
  url: string;
  /** Refuses the requests that are waiting, and finishes those in flight. */
  close: () => Promise<void>;
}

const STRIPE_API = 'https://api.stripe.com';
const API_PATH = /^\/(?:vault\/|healthz$|metrics$)/;
const HEARTBEAT_MS = 1000;
/** A database that has frozen is treated as one that is down. */
const QUERY_TIMEOUT_MS = 15_000;
/** Longer than clients and load balancers keep an idle connection, so they close it first. */
const KEEP_ALIVE_MS = 75_000;
/** To receive a request, not to answer it. */
const REQUEST_TIMEOUT_MS = 30_000;

export async function startVault(options: VaultOptions): Promise<RunningVault> {
  const { stripeKey, adminToken, workerToken, upstreamTimeoutMs, logger } = options;
  if (adminToken === workerToken || !adminToken || !workerToken) {
    throw new Refusal(
      'BILLONCE_VAULT_TOKEN and BILLONCE_VAULT_WORKER_TOKEN must be set, and differ.',
    );
  }
  await migrateOnce(options.databaseUrl);

  const livemode = /^[a-z]+_live_/.test(stripeKey);
  const apiBase = (options.stripeApiBase ?? STRIPE_API).replace(/\/+$/, '');
  const keyFingerprint = hashOf(stripeKey).toString('hex').slice(0, 16);
  const pace = choosePace(livemode, options);

  // The API has connections of its own, so that a revoke never queues behind the traffic it stops.
  const proxyDatabase = openDatabase(options.databaseUrl, { query_timeout: QUERY_TIMEOUT_MS });
  const apiDatabase = openDatabase(options.databaseUrl, {
    max: 5,
    query_timeout: 2 * QUERY_TIMEOUT_MS,
  });
  const keyMaker = new VaultKeyMaker(livemode, workerToken);
  const upstream = new Upstream(apiBase, stripeKey, upstreamTimeoutMs);
  const meter = new Meter(proxyDatabase, upstreamTimeoutMs, logger);
  const pacer = new Pacer(proxyDatabase, pace);
  const metrics = createMetrics(pacer);
  const proxy = {
    keys: new Keys(proxyDatabase, keyMaker),
    meter,
    pacer,
    upstream,
    checkPortal: portalChecker(upstream),
    metrics,
    logger,
  };
  const findAccount = accountFinder(upstream, keyFingerprint);
  const api = createApi({
    database: apiDatabase,
    keys: new Keys(apiDatabase, keyMaker),
    grants: new Grants(apiDatabase),
    metrics,
    logger,
    tokens: { admin: adminToken, worker: workerToken },
    info: async () => ({
      account: await findAccount(),
      livemode,
      api_base: apiBase,
      key_fingerprint: keyFingerprint,
      rate: pace.rate,
      concurrency: pace.concurrency,
    }),
  });
  await api.ready();

  // The proxy bypasses the router, so that nothing decodes or tidies a path before it is checked.
  const serving = new Set<Promise<unknown>>();
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: REQUEST_TIMEOUT_MS },
    (request, response) => {
      if (!server.listening) response.setHeader('connection', 'close');
      const work = [new Promise((closed) => response.on('close', closed))];
      if (API_PATH.test(request.url ?? '')) api.routing(request, response);
      else work.push(serveProxy(proxy, request, response));
      const over: Promise<unknown> = Promise.allSettled(work).then(() => serving.delete(over));
      serving.add(over);
    },
  );

  const stopping = new AbortController();
  let heartbeats: Promise<void> | undefined;
  async function close(): Promise<void> {
    pacer.stop();
    server.close();
    while (serving.size > 0) await Promise.all(serving);
    server.closeAllConnections();
    stopping.abort();
    await heartbeats;
    await meter.stop();
    await Promise.all([api.close(), upstream.close(), proxyDatabase.end(), apiDatabase.end()]);
  }

  try {
    pacer.shareAmong(await meter.heartbeat());
    heartbeats = keepBeating(proxy, stopping.signal);
    await once(
      server.listen({ host: options.host, port: options.port, backlog: 4096 }),
      'listening',
    );
  } catch (error) {
    await close();
    throw error;
  }
  let closed: Promise<void> | undefined;
  const { address, family, port } = server.address() as AddressInfo;
  return {
    url: `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`,
    close: () => (closed ??= close()),
  };
}

async function migrateOnce(databaseUrl: string): Promise<void> {
  const database = openDatabase(databaseUrl);
  await migrate(database, vaultSchema).finally(() => database.end());
}

async function serveProxy(
  parts: ProxyParts,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  try {
    const { status, headers, body } = await new Passage(parts, request).reply();
    response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
  } catch (error) {
    // A bug. Any answer might be a lie, and a cut connection tells the caller that it cannot know.
    parts.logger.error({ err: error }, 'The proxy failed');
    response.destroy();
  }
}

async function keepBeating({ meter, pacer, logger }: ProxyParts, stop: AbortSignal): Promise<void> {
  while (await sleep(HEARTBEAT_MS, true, { signal: stop }).catch(() => false)) {
    try {
      pacer.shareAmong(await meter.heartbeat());
    } catch (error) {
      logger.warn({ cause: messageOf(error) }, 'Missed a heartbeat');
    }
  }
}
