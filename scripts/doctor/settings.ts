import type { Environment, Settings } from '../../platform/settings.js';
import { checkAgreement, checkWorkingSettings } from '../../stack/agreement.js';
import { Home } from '../../stack/home.js';
import { PARTS, bringsEveryServer, partsToEmbed } from '../../stack/parts.js';
import { readCredentials, readState } from '../../stack/state.js';
import { type Verdict, ok } from './examination.js';

/** Throws the refusal that `billonce run` would meet before it reached any server. */
export function judgeSettings(given: Settings, environment: Environment): Verdict {
  if (bringsEveryServer(given)) return ok('every server is your own');
  const home = Home.of(environment);
  const state = readState(home);
  checkAgreement(partsToEmbed(PARTS, given), given, state, readCredentials(home));
  checkWorkingSettings(given, environment, state);
  return ok(`embedded services keep their data in ${home.path}`);
}
