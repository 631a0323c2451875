import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../core/platform/settings.js';

const BASICS = /^(PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|XDG_CACHE_HOME|XDG_CONFIG_HOME)$/;

/** How the vault and the worker reach other machines. */
export const NETWORK = /^(PG[A-Z]+|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

/** Settings that name a file, and so mean something else in the folder that the parts run in. */
const PATH_SETTING =
  /^(BILLONCE_(CACHE|TEMPORAL_CLI)|(BILLONCE|TEMPORAL)_.*_(PATH|FILE)|NODE_EXTRA_CA_CERTS|PGSSL(ROOTCERT|CERT|KEY))$/;

export function variablesMatching(environment: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => names.test(name)));
}

/** What any program needs. Everything else is passed by name, so that no key travels by accident. */
export function basicEnvironment(environment: Environment = process.env): Environment {
  return variablesMatching(environment, BASICS);
}

export function withAbsolutePaths(environment: Environment, folder = process.cwd()): Environment {
  return Object.fromEntries(
    Object.entries(environment).map(([name, value]) => {
      const path = PATH_SETTING.test(name) ? value?.trim() : undefined;
      // To libpq, `system` means the public authorities.
      return [name, path && path !== 'system' ? resolve(folder, path) : value];
    }),
  );
}

export function configFolder({ XDG_CONFIG_HOME, HOME = homedir() }: Environment): string {
  return XDG_CONFIG_HOME?.startsWith('/') ? XDG_CONFIG_HOME : join(HOME, '.config');
}
