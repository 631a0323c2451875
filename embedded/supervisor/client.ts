import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { announce } from '../announce.js';
import { basicEnvironment, withAbsolutePaths } from '../environment.js';
import type { Home } from '../home.js';
import { tryLock } from '../lock.js';
import { PARTS, type Part, TITLES } from '../parts.js';
import { poll } from '../poll.js';
import { LOOPBACK } from '../ports.js';
import { isRunning } from '../process-identity.js';
import { STOP_TIMEOUT_MS, type Started, startProcess, stopProcess } from '../server-process.js';
import { type SupervisorRecord, isUp, readState, writeState } from '../state.js';
import { stopParts } from '../stop-parts.js';
import type { StartReply, StartRequest } from './protocol.js';

const MAIN = fileURLToPath(new URL('main.js', import.meta.url));

/** Enough for a supervisor to stop or start every part, each as slowly as it may. */
const PATIENCE_MS = 2 * PARTS.length * STOP_TIMEOUT_MS;

/** Has the home's supervisor, started if need be, bring up `parts`. Resolves when they are ready. */
export async function startParts(
  home: Home,
  parts: Part[],
  environment: Environment,
): Promise<void> {
  home.create();
  const state = readState(home);
  const down = parts.filter((part) => !isUp(state.parts[part]));
  if (down.length > 0) {
    await findPrograms(home, down, environment);
    const titles = new Intl.ListFormat('en-GB').format(down.map((part) => TITLES[part]));
    announce(`Starting ${titles} in the background, in ${home.path} (to stop: billonce down)`);
  }

  const message = { parts, environment: withAbsolutePaths(environment) };
  let launched: Started | undefined;
  const reply = await poll(async () => {
    const { supervisor } = readState(home);
    if (supervisor !== undefined) return send(supervisor, message);
    if (launched?.identity !== undefined && isRunning(launched.identity)) return undefined;
    // A supervisor that finds the lock taken exits with 0, and the holder may since have exited too.
    if (launched !== undefined && (await launched.ended()) !== 0) {
      throw launched.failure('Could not start the supervisor');
    }
    launched = launchSupervisor(home, environment);
    return undefined;
  }, PATIENCE_MS);

  if (reply === undefined) throw new Error('The supervisor does not answer. Run `billonce down`.');
  if (reply.outcome === 'refused') throw new Refusal(reply.message, reply.problems);
  if (reply.outcome === 'failed') throw new Error(reply.message);
  reply.warnings?.forEach(announce);
}

/** Stops the supervisor, which stops its parts, and then whatever a killed one left behind. */
export async function stopEverything(home: Home): Promise<void> {
  const release = await poll(async () => {
    const { supervisor } = readState(home);
    if (supervisor !== undefined) await stopProcess(supervisor.process, PATIENCE_MS);
    return tryLock(home.lock);
  }, PATIENCE_MS);
  if (release === undefined) throw new Error(`Another process still holds ${home.lock}.`);
  try {
    const state = readState(home);
    await stopParts(state);
    writeState(home, { parts: {}, ports: state.ports });
  } finally {
    release();
  }
}

/** Done here rather than left to the supervisor, so that the user sees what is being installed. */
async function findPrograms(home: Home, parts: Part[], environment: Environment): Promise<void> {
  if (parts.includes('database')) {
    const { postgresProgramsFor } = await import('../postgres-server.js');
    await postgresProgramsFor(home.dataFolder('database'), environment);
  }
  if (parts.includes('temporal')) {
    const { findTemporal } = await import('../programs/temporal.js');
    if ((await findTemporal(environment)).emulated) {
      announce('Temporal runs under emulation here. A native `temporal` on PATH is much faster.');
    }
  }
}

function launchSupervisor(home: Home, environment: Environment): Started {
  const env = basicEnvironment(environment);
  const launch = { command: process.execPath, args: [MAIN, home.path], cwd: '/', env };
  return startProcess(launch, home.logFile('supervisor'), { detached: true });
}

/** Undefined when the supervisor did not answer: it is exiting, or was killed meanwhile. */
async function send(
  { port, token }: SupervisorRecord,
  message: StartRequest,
): Promise<StartReply | undefined> {
  const outgoing = request({
    host: LOOPBACK,
    port,
    method: 'POST',
    headers: { authorization: token },
    agent: false,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  try {
    const [response] = (await once(outgoing.end(JSON.stringify(message)), 'response')) as [
      IncomingMessage,
    ];
    return (await json(response)) as StartReply;
  } catch {
    return undefined;
  }
}
