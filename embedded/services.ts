import { Refusal } from '../core/platform/errors.js';
import { type Environment, type Settings, readSettings } from '../core/platform/settings.js';
import { httpUrl, withEmbedded } from './addresses.js';
import { announce } from './announce.js';
import { STRIPE, checkConfigDrift, checkWorkingSettings, differences } from './config-drift.js';
import { DiskFull, homeOnFullDisk } from './disk.js';
import { Home } from './home.js';
import { BILLING_PARTS, PARTS, type Part, bringsEveryServer, partsToEmbed } from './parts.js';
import { type State, isAlive, isUp, readCredentials, readState, recordedParts } from './state.js';

export interface ServiceDescription {
  pid: number;
  port: number | undefined;
  ready: boolean;
  logFile: string;
}

/**
 * The settings, with each address and token that the user left unset filled in from the embedded
 * services that are up. Starts those among `needs` that are not, and leaves them running.
 */
export async function ensureServices(
  needs: readonly Part[],
  environment: Environment = process.env,
): Promise<Settings> {
  const settings = readSettings(environment);
  return bringsEveryServer(settings)
    ? withConsoleIfUp(settings, environment)
    : ensureParts(needs, settings, environment);
}

/** For taking something out of the vault. One that is running will do, whatever its Stripe key. */
export function ensureVaultToStop(environment: Environment = process.env): Promise<Settings> {
  const ignored = describeServices(environment).vault ? STRIPE : [];
  const unset = Object.fromEntries(ignored.map((name) => [name, undefined]));
  return ensureServices(['vault'], { ...environment, ...unset });
}

/** Like `ensureServices` for every part, but with a worker and a console even when the user brings all the rest. */
export async function startAllServices(environment: Environment = process.env): Promise<Settings> {
  const { supervisor } = readState(Home.of(environment));
  const isOlder = supervisor !== undefined && supervisor.parts === undefined;
  if (isOlder) announce('An older billonce runs here, with no console. Run `billonce down` first.');
  return ensureParts(isOlder ? BILLING_PARTS : PARTS, readSettings(environment), environment);
}

/** The settings as `ensureServices` gives them, for what is up now. Starts nothing. */
export function runningServices(environment: Environment = process.env): Settings {
  const settings = readSettings(environment);
  return bringsEveryServer(settings)
    ? withConsoleIfUp(settings, environment)
    : withPartsThatAreUp(settings, Home.of(environment));
}

/** The processes that run in the home now. */
export function describeServices(
  environment: Environment = process.env,
): Partial<Record<Part | 'supervisor', ServiceDescription>> {
  const home = Home.of(environment);
  const state = readState(home);
  const described: ReturnType<typeof describeServices> = {};
  for (const [part, record] of recordedParts(state)) {
    if (record.process === undefined || !isAlive(record)) continue;
    const [{ pid }, port] = [record.process, state.ports[part]];
    described[part] = { pid, port, ready: record.ready, logFile: home.logFile(part) };
  }
  if (state.supervisor !== undefined) {
    const { process, port } = state.supervisor;
    described.supervisor = {
      pid: process.pid,
      port,
      ready: true,
      logFile: home.logFile('supervisor'),
    };
  }
  return described;
}

/** Stops all that runs in the home, and keeps its data. False when nothing was running. */
export async function stopServices(environment: Environment = process.env): Promise<boolean> {
  if (Object.keys(describeServices(environment)).length === 0) return false;
  const { stopEverything } = await import('./supervisor/client.js');
  await stopEverything(Home.of(environment));
  return true;
}

async function ensureParts(
  needs: readonly Part[],
  settings: Settings,
  environment: Environment,
): Promise<Settings> {
  const home = Home.of(environment);
  const parts = partsToEmbed(needs, settings);
  const [state, credentials] = [readState(home), readCredentials(home)];
  checkConfigDrift(parts, settings, state, credentials);
  // A stop needs fewer parts, and must never be held up by how the work is to be done.
  if (BILLING_PARTS.every((part) => needs.includes(part)))
    checkWorkingSettings(settings, environment, state);
  if (needsSupervisor(parts, state, withEmbedded(settings, state.ports, credentials))) {
    const { startParts } = await import('./supervisor/client.js');
    await startParts(home, parts, environment).catch((error: unknown) => {
      if (error instanceof Refusal || homeOnFullDisk(environment) === undefined) throw error;
      throw new DiskFull(home.path, { cause: error });
    });
  }
  return withPartsThatAreUp(settings, home, parts);
}

/** Whether a part is down, or is an orphan that these settings would let a supervisor restart. */
function needsSupervisor(parts: Part[], state: State, settings: Settings): boolean {
  if (parts.length === 0) return false;
  if (state.supervisor === undefined || !parts.every((part) => isUp(state.parts[part])))
    return true;
  return recordedParts(state).some(
    ([part, { orphaned, startedWith }]) =>
      orphaned === true && differences(part, startedWith, settings).length === 0,
  );
}

/** `up` starts a console for those who bring every server too. It may be another ledger's. */
function withConsoleIfUp(settings: Settings, environment: Environment): Settings {
  if (settings.BILLONCE_CONSOLE_URL !== undefined) return settings;
  const { parts, ports } = readState(Home.of(environment));
  if (!parts.console?.ready || ports.console === undefined) return settings;
  const isOurs = !differences('console', parts.console.startedWith, settings).includes(
    'DATABASE_URL',
  );
  return isOurs ? { ...settings, BILLONCE_CONSOLE_URL: httpUrl(ports.console) } : settings;
}

/** `ensured` parts count even if they have just died, since they come back at the same address. */
function withPartsThatAreUp(settings: Settings, home: Home, ensured: Part[] = []): Settings {
  const { parts, ports } = readState(home);
  const down = PARTS.filter((part) => !ensured.includes(part) && !isUp(parts[part]));
  const portsUp = { ...ports, ...Object.fromEntries(down.map((part) => [part, undefined])) };
  return withEmbedded(settings, portsUp, readCredentials(home));
}
