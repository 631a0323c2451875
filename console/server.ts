import type { AddressInfo } from 'node:net';
import cookie from '@fastify/cookie';
import formbody from '@fastify/formbody';
import helmet from '@fastify/helmet';
import multipart from '@fastify/multipart';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import pLimit from 'p-limit';
import type { Logger } from '../core/platform/logger.js';
import { isLoopback } from '../core/platform/loopback.js';
import { type Environment, readSettings } from '../core/platform/settings.js';
import { SCRIPT, STYLESHEET } from './assets.js';
import { Cookies } from './cookies.js';
import { Rejection, errorView, logIfUnexpected } from './error-page.js';
import { get } from './route.js';
import { ROUTES } from './routes.js';
import { serveRoute } from './serve-route.js';
import { addSignIn } from './sign-in/routes.js';
import { type Site, sendView } from './site.js';

export interface ConsoleOptions {
  environment: Environment;
  host: string;
  port: number;
  logger: Logger;
}

const REQUESTS_AT_ONCE = 8;

const POLICY = {
  'default-src': ["'none'"],
  'script-src': ["'self'"],
  'style-src': ["'self'"],
  'connect-src': ["'self'"],
  'form-action': ["'self'"],
  'base-uri': ["'none'"],
  'frame-ancestors': ["'none'"],
};

const NOT_FOUND = get('*', 'viewer', () => {
  throw new Rejection(404, 'There is no page at this address.');
});

export async function startConsole(
  options: ConsoleOptions,
): Promise<{ url: string; app: FastifyInstance }> {
  const { environment, host, port, logger } = options;
  const settings = readSettings(environment);
  const addressAt = (listening: number): Omit<Site, 'settings' | 'logger'> => {
    const address = new URL(settings.BILLONCE_CONSOLE_URL ?? `http://127.0.0.1:${listening}`);
    return {
      address,
      cookies: new Cookies(address),
      // It acts only under its users' sessions, and never as whoever started it.
      environment: {
        ...environment,
        BILLONCE_TOKEN: undefined,
        BILLONCE_CONSOLE_URL: address.origin,
      },
    };
  };
  const site: Site = { ...addressAt(port), settings, logger };
  const app = await createApp(site);
  await app.listen({ host, port });
  Object.assign(site, addressAt((app.server.address() as AddressInfo).port));
  return { url: site.address.origin, app };
}

async function createApp(site: Site): Promise<FastifyInstance> {
  const isBehindProxy = site.address.protocol === 'https:';
  const sendError = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    logIfUnexpected(site.logger, request, error);
    sendView(reply, errorView(error), { url: site.address, csrfToken: '' });
  };
  const app = Fastify({
    // Sign-in is throttled by the client's address, which only the nearest proxy can vouch for.
    trustProxy: (_address, hop) => isBehindProxy && hop === 0,
    routerOptions: { maxParamLength: 1000 },
    // A HEAD would run a download's whole query.
    exposeHeadRoutes: false,
    frameworkErrors: sendError,
  });
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: POLICY },
    // With helmet's `no-referrer`, a browser would not name a form's origin either.
    referrerPolicy: { policy: 'same-origin' },
    strictTransportSecurity: isBehindProxy && { includeSubDomains: false },
  });
  await app.register(cookie);
  app.removeAllContentTypeParsers();
  await app.register(formbody, { parser: (text) => ({ fields: new URLSearchParams(text) }) });
  await app.register(multipart);
  app.setErrorHandler(sendError);
  app.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    checkHostAndOrigin(site, request);
  });

  app.get('/healthz', () => 'ok');
  for (const { path, contentType, text } of [STYLESHEET, SCRIPT]) {
    app.get(path, (_request, reply) =>
      reply.type(contentType).header('cache-control', 'max-age=31536000, immutable').send(text),
    );
  }
  await addSignIn(app, site);
  // Each request holds database connections, which workers and stops need too. Forms queue apart.
  const lanes = { GET: pLimit(REQUESTS_AT_ONCE), POST: pLimit(REQUESTS_AT_ONCE) };
  for (const route of ROUTES) {
    app.route({
      method: route.method,
      url: route.path,
      handler: (request, reply) => lanes[route.method](serveRoute, site, route, request, reply),
    });
  }
  app.setNotFoundHandler((request, reply) =>
    lanes.GET(serveRoute, site, NOT_FOUND, request, reply),
  );
  return app;
}

/** Another site can point its own name at this machine, or post a form here from a user's browser. */
function checkHostAndOrigin({ address }: Site, { method, headers }: FastifyRequest): void {
  const { host = '', origin } = headers;
  if (host.toLowerCase() !== address.host && !isLoopback(host)) {
    throw new Rejection(
      421,
      'The console does not answer at this address. Whoever runs billonce can set BILLONCE_CONSOLE_URL to it.',
    );
  }
  if (method !== 'GET' && origin && origin !== address.origin && origin !== `http://${host}`) {
    throw new Rejection(403, 'This form came from another site, so nothing was done.');
  }
}
