import { execa } from 'execa';
import type { Environment } from '../../core/platform/settings.js';
import { variablesMatching } from '../environment.js';
import { findOnPath } from './search.js';

/** Package managers need the user's proxy and mirror settings, and none of billonce's. */
const NOT_OURS = /^(?!STRIPE_|BILLONCE_|TEMPORAL_|DATABASE_URL$|PG)/;

export async function runInstaller(
  command: string,
  args: string[],
  environment: Environment,
  cwd?: string,
): Promise<string> {
  const env = variablesMatching(environment, NOT_OURS);
  return (await execa(command, args, { env, extendEnv: false, cwd, stdin: 'ignore' })).stdout;
}

export function findConda(environment: Environment): string | undefined {
  return ['micromamba', 'mamba', 'conda']
    .map((name) => findOnPath(name, environment))
    .find(Boolean);
}

/** Installs from conda-forge into `prefix`. False when it has no such package for the platform. */
export async function condaCreate(
  conda: string,
  prefix: string,
  args: string[],
  environment: Environment,
): Promise<boolean> {
  const create = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  try {
    await runInstaller(conda, [...create, ...args], environment);
    return true;
  } catch (error) {
    if (/does not exist|nothing provides|PackagesNotFound/.test(String(error))) return false;
    throw error;
  }
}
