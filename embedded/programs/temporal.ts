import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import { type Environment, readSettings } from '../../core/platform/settings.js';
import { announce } from '../announce.js';
import { unpackPackages } from './apt.js';
import { installOnce } from './cache.js';
import { condaCreate, findConda } from './installer.js';
import { findOnPath, isProgram } from './search.js';
import { downloadTemporal, temporalArchive } from './temporal-download.js';

/** The Temporal CLI, which holds the server and its UI. `args` come before the CLI's own. */
export interface TemporalCli {
  command: string;
  args: string[];
  emulated: boolean;
}

const PACKAGE = 'temporalio-cli';
const QEMU = 'qemu/usr/bin/qemu-x86_64-static';
const X86_LIBRARIES = 'qemu/usr/x86_64-linux-gnu';

/** From the setting, from PATH, or from the cache, where it is installed on first use. */
export async function findTemporal(environment: Environment): Promise<TemporalCli> {
  const { BILLONCE_TEMPORAL_CLI: named } = readSettings(environment);
  if (named !== undefined && !isProgram(named)) {
    throw new Refusal(`BILLONCE_TEMPORAL_CLI names ${named}, which is not a program.`);
  }
  const own = named ?? findOnPath('temporal', environment);
  if (own !== undefined) return { command: resolve(own), args: [], emulated: false };

  const folder = await installOnce('temporal', environment, (empty) => install(empty, environment));
  const cli = join(folder, 'cli/bin/temporal');
  if (!existsSync(join(folder, QEMU))) return { command: cli, args: [], emulated: false };
  const args = ['-L', join(folder, X86_LIBRARIES), cli];
  return { command: join(folder, QEMU), args, emulated: true };
}

async function install(folder: string, environment: Environment): Promise<void> {
  const prefix = join(folder, 'cli');
  const conda = findConda(environment);
  announce(`Installing the Temporal CLI from ${conda ? 'conda-forge' : 'Temporal'} into ${folder}`);
  try {
    if (conda === undefined) {
      await download(prefix, environment);
    } else if (!(await condaCreate(conda, prefix, [PACKAGE], environment))) {
      await installForOtherProcessor(conda, folder, environment);
    }
  } catch (error) {
    throw new Error(
      'The Temporal CLI could not be installed. Put `temporal` on PATH (https://docs.temporal.io/cli), ' +
        `or set BILLONCE_TEMPORAL_CLI or TEMPORAL_ADDRESS. The cause: ${messageOf(error)}`,
      { cause: error },
    );
  }
}

async function installForOtherProcessor(
  conda: string,
  folder: string,
  environment: Environment,
): Promise<void> {
  const prefix = join(folder, 'cli');
  await rm(prefix, { recursive: true, force: true });
  if (findOnPath('apt-get', environment) === undefined) {
    await download(prefix, environment);
    return;
  }
  announce('conda-forge has no build for this processor: installing its x86-64 build, and qemu.');
  const x86 = ['--platform', 'linux-64', '--no-deps', PACKAGE];
  if (!(await condaCreate(conda, prefix, x86, environment))) {
    throw new Error(`conda-forge has no ${PACKAGE}.`);
  }
  const emulator = ['qemu-user-static', 'libc6-amd64-cross'];
  await unpackPackages(join(folder, 'qemu'), environment, () => emulator);
  if (!isProgram(join(folder, QEMU))) throw new Error('qemu-user-static holds no x86-64 emulator.');
}

async function download(prefix: string, environment: Environment): Promise<void> {
  const archive = temporalArchive(process.platform, process.arch);
  await downloadTemporal(archive, join(prefix, 'bin'), environment);
}
