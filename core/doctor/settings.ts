import type { Environment, Settings } from '../platform/settings.js';
import { checkConfigDrift, checkWorkingSettings } from '../../embedded/config-drift.js';
import { Home } from '../../embedded/home.js';
import { BILLING_PARTS, bringsEveryServer, partsToEmbed } from '../../embedded/parts.js';
import { readCredentials, readState } from '../../embedded/state.js';
import { type Verdict, ok } from './examination.js';

/** Throws the refusal that `billonce run` would meet before it reached any server. */
export function judgeSettings(given: Settings, environment: Environment): Verdict {
  if (bringsEveryServer(given)) return ok('every server is your own');
  const home = Home.of(environment);
  const state = readState(home);
  checkConfigDrift(partsToEmbed(BILLING_PARTS, given), given, state, readCredentials(home));
  checkWorkingSettings(given, environment, state);
  return ok(`embedded services keep their data in ${home.path}`);
}
