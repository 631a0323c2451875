import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { CONTROL_METHODS, CONTROL_PATH, type SimulatorControl, controlThrough } from './control.js';
import { Controller } from './controller.js';
import { Gateway, type Latency } from './http/gateway.js';
import type { Limits } from './http/limiter.js';
import { type Reply, jsonReply } from './http/reply.js';
import { readRequest } from './http/request.js';
import { Account } from './model/account.js';
import { PORTAL_PATH } from './model/portal.js';
import { portalPage } from './pages/portal.js';
import { STRIPE_JS_PATH, stripeJs } from './pages/stripe-js.js';

export interface SimulatorOptions {
  /** A free one unless given. */
  port?: number;
  host?: string;
  seed?: number;
  accountId?: string;
  latencyMs?: Latency;
  limits?: Limits;
}

export interface Simulator {
  url: string;
  control: SimulatorControl;
  close: () => Promise<void>;
}

function errorReply(status: number, error: unknown): Reply {
  const message = error instanceof Error ? error.message : String(error);
  return jsonReply(status, { error: { type: 'api_error', message } });
}

function send(response: ServerResponse, reply: Reply | null): void {
  if (reply) {
    const length = Buffer.byteLength(reply.body);
    response
      .writeHead(reply.status, { 'Content-Length': length, ...reply.headers })
      .end(reply.body);
  } else if (response.socket?.destroyed === false) {
    response.socket.resetAndDestroy();
  }
}

export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const { port = 0, host = '127.0.0.1', seed = 1, latencyMs, limits } = options;
  const account = new Account(options.accountId ?? `acct_${randomBytes(8).toString('hex')}`, seed);
  // Seeds of their own, so that which customers decline says nothing of which requests fail.
  const gateway = new Gateway(account, seed + 1000);
  const controller = new Controller(account, gateway, seed + 2000);
  controller.configure({ latencyMs, limits });

  async function callControl(method: string, args: unknown[]): Promise<unknown> {
    if (!CONTROL_METHODS.includes(method)) throw new Error(`No such control call: ${method}`);
    account.clock.catchUp();
    return await Reflect.apply(Reflect.get(controller, method) as () => unknown, controller, args);
  }

  async function answer(message: IncomingMessage, body: string): Promise<Reply | null> {
    if (message.url?.startsWith(PORTAL_PATH)) {
      account.clock.catchUp();
      return portalPage(account, message.url, new URLSearchParams(body));
    }
    if (message.url === STRIPE_JS_PATH) {
      account.clock.catchUp();
      return stripeJs(account, new URLSearchParams(body));
    }
    if (!message.url?.startsWith(CONTROL_PATH)) return gateway.handle(readRequest(message, body));
    try {
      const args = JSON.parse(body || '[]') as unknown[];
      const result = await callControl(message.url.slice(CONTROL_PATH.length), args);
      return jsonReply(200, { result });
    } catch (error) {
      return errorReply(400, error);
    }
  }

  // Idle connections are never closed: that races with their reuse, a fault nobody asked for.
  const server = createServer({ keepAliveTimeout: 0 }, (message, response) => {
    let body = '';
    message.setEncoding('utf8');
    message.on('data', (chunk: string) => (body += chunk));
    message.on('end', () => {
      answer(message, body).then(
        (reply) => send(response, reply),
        (error: unknown) => send(response, errorReply(500, error)),
      );
    });
  });
  await once(server.listen({ port, host, backlog: 4096 }), 'listening');
  const { address, family, port: boundPort } = server.address() as AddressInfo;
  account.url = `http://${family === 'IPv6' ? `[${address}]` : address}:${boundPort}`;

  return {
    url: account.url,
    control: controlThrough(callControl),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
