import Fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import pg from 'pg';
import type { Database } from '../core/platform/database.js';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { ApiError } from './api-error.js';
import * as input from './api-input.js';
import { listAudit } from './audit.js';
import type { Grants, Role } from './grants.js';
import type { Keys } from './keys.js';
import type { Metrics } from './metrics.js';
import type { PageRequest, VaultErrorCode, VaultInfo } from './protocol.js';
import { credentialIn, hashOf, matchesHash } from './secrets.js';

export interface ApiParts {
  database: Database;
  keys: Keys;
  grants: Grants;
  metrics: Metrics;
  logger: Logger;
  tokens: Record<Role, string>;
  info: () => Promise<VaultInfo>;
}

type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';
type Handler = (request: FastifyRequest, role: Role) => Promise<object>;

/** Room for a full page of bills with the longest ids. */
const MAX_BODY_BYTES = 10 * 1024 * 1024;
/** The state that the database's `fail` function raises. */
const RULE_BROKEN = 'BV000';

/** The vault's own API: everything but the proxy. */
export function createApi(parts: ApiParts): FastifyInstance {
  const { database, keys, grants, metrics, logger } = parts;
  const api = Fastify({ bodyLimit: MAX_BODY_BYTES, routerOptions: { maxParamLength: 600 } });
  const roleOf = roleFinder(parts.tokens);

  function route(least: Role, method: Method, path: string, handler: Handler): void {
    api.route({
      method,
      url: `/vault${path}`,
      // Runs before the body is read, so a stranger cannot make the vault parse megabytes.
      onRequest: (request, _reply, done) => {
        const allowed = roleOf(request) === 'admin' || least === 'worker';
        done(allowed ? undefined : new ApiError('forbidden', 'This needs the admin token.'));
      },
      handler: async (request) => {
        const role = roleOf(request);
        const result = await handler(request, role);
        if (method !== 'GET') logger.info({ role, method, url: request.url }, 'Vault API call');
        return result;
      },
    });
  }

  route('worker', 'GET', '/info', parts.info);
  route('worker', 'POST', '/reader-key', () => keys.mintReader());

  route('admin', 'POST', '/keys', ({ body }) => keys.mint(input.read(input.keyInput, body)));
  route('admin', 'GET', '/keys', (request) => keys.list(pageIn(request)));
  route('admin', 'GET', '/keys/:id', (request) => keys.get(idIn(request)));
  route('admin', 'DELETE', '/keys/:id', (request) => keys.revoke(idIn(request)));
  route('admin', 'GET', '/audit', ({ query }) => {
    const { starting_after, key_id, ...rest } = input.read(input.auditInput, query);
    return listAudit(database, { ...rest, startingAfter: starting_after, keyId: key_id });
  });

  // The worker's token opens and fills a grant only under a ceiling, which the database checks.
  route('worker', 'PUT', '/grants/:id', (request, role) =>
    grants.open(idIn(request), input.readGrant(idIn(request), request.body), role),
  );
  route('worker', 'POST', '/grants/:id/bills', (request, role) =>
    grants.putBills(idIn(request), input.read(input.billsInput, request.body).bills, role),
  );
  route('worker', 'GET', '/grants/:id', (request) => grants.get(idIn(request)));
  route('worker', 'DELETE', '/grants/:id', (request) => grants.close(idIn(request)));
  route('worker', 'POST', '/grants/:id/key', (request) => keys.mintForGrant(idIn(request)));
  route('worker', 'GET', '/grants/:id/bills', (request) =>
    grants.listBills(idIn(request), pageIn(request)),
  );
  route('worker', 'POST', '/grants/:id/withdrawals', async (request) => {
    await grants.withdrawBills(idIn(request), input.read(input.withdrawalInput, request.body).keys);
    return {};
  });

  route('admin', 'PUT', '/ceilings/:id', async (request) => {
    const ceiling = input.read(input.ceilingInput, request.body);
    await grants.putCeiling(idIn(request), ceiling);
    return ceiling;
  });
  route('admin', 'DELETE', '/ceilings/:id', async (request) => {
    await grants.deleteCeiling(idIn(request));
    return {};
  });

  api.get('/healthz', async () => {
    await database.query('SELECT FROM billonce_vault.replicas LIMIT 1');
    return { status: 'ok' };
  });
  api.get('/metrics', async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );

  api.setNotFoundHandler(() => {
    throw new ApiError('invalid_request', 'The vault has no such endpoint.');
  });
  api.setErrorHandler((error, request, reply) => {
    const { status, code, message } = apiErrorOf(error);
    if (status >= 500) logger.error({ cause: messageOf(error), url: request.url }, message);
    return reply.code(status).send({ error: { code, message } });
  });
  return api;
}

function roleFinder(tokens: Record<Role, string>): (request: FastifyRequest) => Role {
  const admin = hashOf(tokens.admin);
  const worker = hashOf(tokens.worker);
  return ({ headers }) => {
    const token = credentialIn(headers.authorization);
    if (matchesHash(token, admin)) return 'admin';
    if (matchesHash(token, worker)) return 'worker';
    throw new ApiError(
      'token_invalid',
      'The vault does not know this token. Check BILLONCE_VAULT_TOKEN or BILLONCE_VAULT_WORKER_TOKEN.',
    );
  };
}

function idIn({ params }: FastifyRequest): string {
  return input.read(input.pathInput, params).id;
}

function pageIn({ query }: FastifyRequest): PageRequest {
  const { starting_after, limit } = input.read(input.pageInput, query);
  return { startingAfter: starting_after, limit };
}

function apiErrorOf(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof pg.DatabaseError && error.code === RULE_BROKEN) {
    return new ApiError(error.detail as VaultErrorCode, error.message);
  }
  // Fastify's own errors about a body that it could not read.
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode < 500) return new ApiError('invalid_request', messageOf(error));
  return new ApiError('vault_unavailable', "The vault's database failed. Its log has the cause.");
}
