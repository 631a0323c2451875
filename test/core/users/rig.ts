import { expect } from 'vitest';
import * as billonce from '../../../core/index.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';

const TEAM = { vic: 'viewer', olga: 'operator', ana: 'approver', ben: 'approver', root: 'admin' };

export const emailOf = (name) => `${name}@example.com`;

export const refused = (call, code) =>
  expect(call).rejects.toMatchObject({ name: 'Refusal', code });

/** An installation with a user in each role. `team.ana` is the options of a call made as her. */
export async function startTeam({ twoPeople = false, ...options } = {}) {
  const billing = await startInstallation(options);
  const nobody = { environment: billing.environment };
  const join = async (name, role, by = nobody) => {
    const { email } = await billonce.addUser(emailOf(name), { role, ...by });
    return { ...nobody, token: (await billonce.createToken({ email, ...by })).secret };
  };
  const team = {
    ...billing,
    nobody,
    join,
    setRule: (isOn, reason) => billonce.setRule({ twoPeople: isOn, reason, ...team.root }),
    planAs: (by, rows, more) => billonce.plan(rows, { ...RUN, ...more, ...by }),
    async approveAs(by, { id }) {
      await billonce.start(id, { allowDeclines: true, ...by });
      await billing.work();
    },
    trail: async () =>
      (await billonce.auditTrail(nobody)).items.map(
        ({ actor, action }) => `${actor.split('@')[0]}: ${action}`,
      ),
  };
  for (const [name, role] of Object.entries(TEAM)) team[name] = await join(name, role);
  if (twoPeople) await team.setRule(true);
  return team;
}
