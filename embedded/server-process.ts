import { type SpawnOptions, spawn } from 'node:child_process';
import { appendFileSync, closeSync, openSync } from 'node:fs';
import { messageOf } from '../core/platform/errors.js';
import type { Environment } from '../core/platform/settings.js';
import { logSince, logSize, logTail } from './logs.js';
import { poll } from './poll.js';
import { type ProcessIdentity, identify, isRunning } from './process-identity.js';

const START_TIMEOUT_MS = 120_000;
const PROBE_TIMEOUT_MS = 10_000;
/** Longer than a call to Stripe may take by default, so that a charge in flight can finish. */
export const STOP_TIMEOUT_MS = 60_000;

/** How to run a program. `env` is its whole environment. */
export interface Launch extends Pick<SpawnOptions, 'cwd' | 'uid' | 'gid'> {
  command: string;
  args: string[];
  env: Environment;
  /** A folder that the program gets already open, as descriptor 3. */
  openFolder?: string;
}

export interface Server extends Launch {
  /** May throw while the server is still starting. */
  isReady: (pid: number) => boolean | Promise<boolean>;
  /** Done each time it has started, before anything else may use it. */
  setUp?: () => Promise<void>;
  /** For a server that can do without its data. */
  disposableData?: {
    /** What the server prints when it cannot read them. */
    unreadable: RegExp;
    /** Moves the data aside for a fresh start, and gives a warning for the user. */
    setAside: () => Promise<string>;
  };
}

export interface Started {
  /** Undefined when the program could not be run, or has ended already. */
  identity: ProcessIdentity | undefined;
  /** Waits for its exit status, which is null if it had none. */
  ended: () => Promise<number | null>;
  /** All that it has printed so far. */
  output: () => string;
  /** An error that ends with the program's last lines of output. */
  failure: (what: string) => Error;
}

/** Output goes straight to the file, not through a pipe, so the program can outlive its parent. */
export function startProcess(launch: Launch, logFile: string, { detached = false } = {}): Started {
  const { command, args, openFolder, env, cwd, uid, gid } = launch;
  const offset = logSize(logFile);
  const log = openSync(logFile, 'a', 0o600);
  const folder = openFolder === undefined ? [] : [openSync(openFolder, 'r')];
  try {
    const stdio = ['ignore' as const, log, log, ...folder];
    const child = spawn(command, args, { env, cwd, uid, gid, detached, stdio });
    if (detached) child.unref();
    const exit = new Promise<number | null>((resolve) => {
      child.once('exit', resolve);
      child.once('error', (error) => {
        appendFileSync(logFile, `${error.message}\n`);
        resolve(null);
      });
    });
    return {
      identity: child.pid === undefined ? undefined : identify(child.pid),
      ended() {
        child.ref();
        return exit;
      },
      output: () => logSince(logFile, offset),
      failure: (what) =>
        new Error([`${what}. From ${logFile}:`, ...logTail(logFile, offset)].join('\n  ')),
    };
  } finally {
    for (const descriptor of [log, ...folder]) closeSync(descriptor);
  }
}

export async function answersOk(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
  await response.body?.cancel();
  return response.ok;
}

export function cannotReadData({ disposableData }: Server, { output }: Started): boolean {
  return disposableData?.unreadable.test(output()) ?? false;
}

/** Resolves when the server answers and is set up. Otherwise it ends the server, and rejects. */
export async function untilReady(name: string, server: Server, started: Started): Promise<void> {
  const problem = await startProblem(name, server, started);
  if (problem === undefined) return;
  if (started.identity !== undefined) signal(started.identity, 'SIGKILL');
  await started.ended();
  throw started.failure(problem);
}

async function startProblem(
  name: string,
  server: Server,
  started: Started,
): Promise<string | undefined> {
  const { identity } = started;
  let lastProblem = 'no answer';
  const outcome = await poll(async () => {
    if (identity === undefined || !isRunning(identity) || cannotReadData(server, started))
      return 'failed';
    try {
      return (await server.isReady(identity.pid)) && 'ready';
    } catch (error) {
      lastProblem = messageOf(error);
      return false;
    }
  }, START_TIMEOUT_MS);
  if (outcome === undefined) return `Gave up waiting for ${name} (${lastProblem})`;
  if (outcome === 'failed') return `Could not start ${name}`;
  try {
    await server.setUp?.();
  } catch (error) {
    return `Could not set up ${name} (${messageOf(error)})`;
  }
  return cannotReadData(server, started) ? `Could not start ${name}` : undefined;
}

/**
 * Asks a process to stop, and kills it if it will not. It need not be our child. The signal is
 * SIGINT because PostgreSQL answers SIGTERM by waiting for every client to leave.
 */
export async function stopProcess(
  identity: ProcessIdentity,
  graceMs = STOP_TIMEOUT_MS,
): Promise<void> {
  const hasEnded = (): boolean => !isRunning(identity);
  signal(identity, 'SIGINT');
  signal(identity, 'SIGCONT');
  if (await poll(hasEnded, graceMs)) return;
  signal(identity, 'SIGKILL');
  if (!(await poll(hasEnded, STOP_TIMEOUT_MS))) {
    throw new Error(`Process ${identity.pid} is still running, although it was killed.`);
  }
}

export function signal(identity: ProcessIdentity, name: NodeJS.Signals): void {
  try {
    if (isRunning(identity)) process.kill(identity.pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
