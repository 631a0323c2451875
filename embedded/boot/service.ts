import { createHash } from 'node:crypto';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../core/platform/errors.js';
import { type Environment, readSettings } from '../../core/platform/settings.js';
import { basicEnvironment, configFolder, variablesMatching } from '../environment.js';
import { Home } from '../home.js';
import { PARTS, partsToEmbed } from '../parts.js';
import { poll } from '../poll.js';
import { findOnPath } from '../programs/search.js';
import { startAllServices, stopServices } from '../services.js';
import { isUp, readState } from '../state.js';
import { launchd } from './launchd.js';
import type { BootService, ServiceManager } from './manager.js';
import {
  formatSettings,
  readSettingsFile,
  serviceSettings,
  writeSettingsFile,
} from './settings-file.js';
import { systemd } from './systemd.js';

const BIN = fileURLToPath(new URL('../../scripts/billonce.js', import.meta.url));
const START_TIMEOUT_MS = 5 * 60_000;

/** With these the service finds the same programs as the command that installed it. */
const FINDS_PROGRAMS = /^(PATH|HOME|XDG_CACHE_HOME)$/;

export interface InstallOptions {
  /** The user's own file of settings. Without one, the present settings are saved. */
  settingsFile?: string | undefined;
  /** Rejects unless the Stripe key may be written to this file. */
  allowKeyIn: (file: string) => Promise<void>;
}

export interface Installed {
  name: string;
  file: string;
  settingsFile: string;
  startsAt: ServiceManager['startsAt'];
}

function managerFor(environment: Environment): ServiceManager {
  return process.platform === 'darwin' ? launchd(environment) : systemd(environment);
}

/** All that the services get at boot: the file's settings, and nothing from a shell or `.env`. */
export function bootEnvironment(environment: Environment, settingsFile: string): Environment {
  const [home, inFile] = [Home.of(environment), readSettingsFile(settingsFile)];
  if (inFile.BILLONCE_HOME && Home.of({ ...environment, ...inFile }).path !== home.path) {
    throw new Refusal(
      `${settingsFile} names another BILLONCE_HOME than ${home.path}. Set the same one.`,
    );
  }
  return withSettings(environment, serviceSettings(inFile, dirname(settingsFile)));
}

/** Has the home's services start at boot, and moves them under the service manager now. */
export async function installService(
  environment: Environment,
  { settingsFile: ownFile, allowKeyIn }: InstallOptions,
  manager = managerFor(environment),
): Promise<Installed> {
  const home = Home.of(environment);
  const name = serviceName(environment);
  const savedFile = savedSettingsFile(environment);
  const settingsFile = resolve(ownFile ?? savedFile);
  const atBoot =
    ownFile === undefined
      ? withSettings(environment, serviceSettings(environment))
      : bootEnvironment(environment, settingsFile);
  const parts = partsToEmbed(PARTS, readSettings(atBoot));

  // A worker alone has no use for the key, so then it is not saved.
  if (!parts.includes('vault')) delete atBoot.STRIPE_SECRET_KEY;
  else if (!atBoot.STRIPE_SECRET_KEY?.trim()) {
    const where = ownFile === undefined ? 'the environment or .env' : settingsFile;
    throw new Refusal(`The vault needs a Stripe key at boot. Set STRIPE_SECRET_KEY in ${where}.`);
  } else if (ownFile === undefined) await allowKeyIn(savedFile);
  const toSave = ownFile === undefined ? formatSettings(serviceSettings(atBoot)) : undefined;

  // Settings that do not work fail here, in front of the user, and not at some later boot.
  await startAllServices(atBoot);
  const service: BootService = {
    name,
    command: [nodePath(environment), BIN, 'service', 'run', '--settings', settingsFile],
    variables: { ...variablesMatching(environment, FINDS_PROGRAMS), BILLONCE_HOME: home.path },
    logFile: join(home.logs, 'service.log'),
  };
  await manager.register(service);
  if (toSave !== undefined) writeSettingsFile(savedFile, toSave);
  else if (settingsFile !== savedFile) rmSync(savedFile, { force: true });

  await stopServices(environment);
  const areUp = (): boolean => parts.every((part) => isUp(readState(home).parts[part]));
  try {
    await manager.start(name);
    if (!(await poll(areUp, START_TIMEOUT_MS))) {
      throw new Error(`The service did not start. To see why: ${manager.showLog(service)}`);
    }
  } catch (error) {
    // Open runs must not stall because the service manager failed.
    await startAllServices(atBoot);
    throw error;
  }
  return { name, file: manager.fileFor(name), settingsFile, startsAt: manager.startsAt };
}

/** Stops the home's service, and deletes it with the settings saved for it. False if it had none. */
export async function uninstallService(
  environment: Environment,
  manager = managerFor(environment),
): Promise<boolean> {
  const name = serviceName(environment);
  const wasInstalled = existsSync(manager.fileFor(name));
  if (wasInstalled) {
    await manager.remove(name);
    await stopServices(environment);
  }
  rmSync(savedSettingsFile(environment), { force: true });
  return wasInstalled;
}

function withSettings(environment: Environment, settings: Environment): Environment {
  return {
    ...basicEnvironment(environment),
    ...settings,
    BILLONCE_HOME: Home.of(environment).path,
  };
}

/** Each home has a service of its own. */
function serviceName(environment: Environment): string {
  const { path } = Home.of(environment);
  if (path === Home.of({ HOME: environment.HOME }).path) return 'billonce';
  return `billonce-${createHash('sha256').update(path).digest('hex').slice(0, 8)}`;
}

/** Outside the home, so that a backup of the ledger holds no Stripe key. */
function savedSettingsFile(environment: Environment): string {
  return join(configFolder(environment), 'billonce', `${serviceName(environment)}.env`);
}

/** The link on PATH, if it leads to this Node.js: Homebrew's real path changes with each upgrade. */
function nodePath(environment: Environment): string {
  const onPath = findOnPath('node', environment);
  return onPath && realpathSync(onPath) === process.execPath ? onPath : process.execPath;
}
