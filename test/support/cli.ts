import { type Options, execa } from 'execa';
import type { Environment } from '../../core/platform/settings.js';
import { basicEnvironment, variablesMatching } from '../../embedded/environment.js';
import { buildPath } from './build.js';

type CliOptions = Pick<Options, 'cwd' | 'input' | 'stdin' | 'timeout' | 'detached' | 'buffer'>;

/** What a test's command inherits: no setting of the developer's, except where the programs are. */
export function inheritedEnvironment(): Environment {
  return {
    ...basicEnvironment(),
    ...variablesMatching(process.env, /^BILLONCE_(CACHE|TEMPORAL_CLI)$/),
    // A test that names no home must not reach the developer's own services.
    BILLONCE_HOME: buildPath('home'),
  };
}

/**
 * Runs the built command, in a folder with no `.env` unless `cwd` names one. Await the result, which
 * never rejects, or keep the subprocess and kill it.
 */
export function billonce(args: string[], env: Environment = {}, options: CliOptions = {}) {
  return execa(process.execPath, [buildPath('scripts/billonce.js'), ...args], {
    cwd: buildPath(),
    ...options,
    env: { ...inheritedEnvironment(), ...env },
    extendEnv: false,
    reject: false,
  });
}
