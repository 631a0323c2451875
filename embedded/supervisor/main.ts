// The background process of a home: node main.js HOME. It exits at once if the home has one.
import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type IncomingMessage, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import { createLogger } from '../../core/platform/logger.js';
import { Home } from '../home.js';
import { tryLock } from '../lock.js';
import { PARTS } from '../parts.js';
import { LOOPBACK } from '../ports.js';
import { thisProcess } from '../process-identity.js';
import { newSecret } from '../state.js';
import type { StartReply, StartRequest } from './protocol.js';
import { Supervisor } from './supervisor.js';

const HEALTH_CHECK_INTERVAL_MS = 500;
/** The supervisor exits after this long with no part running and no request. */
const IDLE_MS = 3000;

const logger = createLogger('supervisor', 'info');

function bears(request: IncomingMessage, token: string): boolean {
  const [given, expected] = [Buffer.from(request.headers.authorization ?? ''), Buffer.from(token)];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

async function answer(supervisor: Supervisor, request: IncomingMessage): Promise<StartReply> {
  try {
    await supervisor.start((await json(request)) as StartRequest);
    return { outcome: 'ready', warnings: supervisor.takeWarnings() };
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof Refusal) return { outcome: 'refused', message, problems: error.problems };
    return { outcome: 'failed', message };
  }
}

async function supervise(home: Home): Promise<void> {
  const stop = new AbortController();
  // Every signal is handled, so that a second `down` does not cut the first one's orderly stop short.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stop.abort());
  const supervisor = new Supervisor(home, logger);
  const token = newSecret();
  let lastRequestAt = performance.now();

  const server = createServer((request, response) => {
    if (!bears(request, token)) return void response.writeHead(401).end();
    lastRequestAt = performance.now();
    void answer(supervisor, request).then((reply) => response.end(JSON.stringify(reply)));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const { port } = server.address() as AddressInfo;
  supervisor.publish({ process: thisProcess(), port, token, parts: PARTS });

  const isIdle = (): boolean => !supervisor.hasParts && performance.now() - lastRequestAt > IDLE_MS;
  // Once the home is deleted, no `down` could find the parts.
  while (!stop.signal.aborted && existsSync(home.stateFile) && !isIdle()) {
    try {
      supervisor.checkHealth();
    } catch (error) {
      logger.error(messageOf(error));
    }
    await sleep(HEALTH_CHECK_INTERVAL_MS, undefined, stop).catch(() => undefined);
  }
  server.close();
  await supervisor.stop();
  // A record that is left behind tells `service run` that the supervisor crashed.
  if (existsSync(home.stateFile)) supervisor.publish(undefined);
  logger.info('Stopped');
}

const [homePath] = process.argv.slice(2);
if (homePath === undefined) throw new Error('Name the home to supervise.');
const home = new Home(homePath);
// The lock is released when this process exits.
if (tryLock(home.lock) !== undefined) await supervise(home);
