import type { Environment } from '../platform/settings.js';

const BASICS = /^(PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|XDG_CACHE_HOME|XDG_CONFIG_HOME)$/;

export function variablesMatching(environment: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => names.test(name)));
}

/** What any program needs. Everything else is passed by name, so that no key travels by accident. */
export function basicEnvironment(environment: Environment = process.env): Environment {
  return variablesMatching(environment, BASICS);
}
