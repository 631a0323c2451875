import { type Options, execa } from 'execa';
import type { Environment } from '../../core/platform/settings.js';
import { buildPath } from './build.js';
import { cleanEnvironment } from './checkout.js';

type CliOptions = Pick<Options, 'cwd' | 'input' | 'stdin' | 'timeout' | 'detached' | 'buffer'>;

/** A command ends before V8's optimizing compiler has paid for itself. */
const NODE_FLAGS = ['--no-opt'];

/** What a test's command inherits. */
export function inheritedEnvironment(): Environment {
  return {
    ...cleanEnvironment(),
    // A test that names no home must not reach the developer's own services.
    BILLONCE_HOME: buildPath('home'),
  };
}

/**
 * Runs the built command, in a folder with no `.env` unless `cwd` names one. Await the result, which
 * never rejects, or keep the subprocess and kill it.
 */
export function billonce(args: string[], env: Environment = {}, options: CliOptions = {}) {
  return execa(process.execPath, [...NODE_FLAGS, buildPath('scripts/billonce.js'), ...args], {
    cwd: buildPath(),
    ...options,
    env: { ...inheritedEnvironment(), ...env },
    extendEnv: false,
    reject: false,
  });
}
