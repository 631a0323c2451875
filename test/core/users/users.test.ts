import { expect, onTestFinished, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import { redactSecrets } from '../../../core/platform/secrets.js';
import { DAY_MS } from '../../support/clock.js';
import { startMailbox } from '../../support/mailbox.js';
import { RUN, billsFor } from '../../support/services.js';
import { SOFT } from '../collection/rig.js';
import { emailOf, refused, startTeam } from './rig.js';

const { createSignInLink, createToken, currentUser, removeUser, signIn } = billonce;
const TIMING = { day: 1, hour: 9, minute: 0, timeZone: 'UTC', bills: 'arrears' };

const sessionOf = async (team, name) => {
  const link = await createSignInLink(emailOf(name), team.root);
  return { ...team.nobody, token: (await signIn(link.secret, team.nobody)).token };
};

/** Every call that changes something, but the stops, under the strongest role that it refuses. */
const ACTS = {
  vic: [
    (by) => billonce.plan(billsFor(1), { ...RUN, ...by }),
    (by) => billonce.reopen(['INV-1'], by),
    (by) => billonce.discard('plan_1', by),
    (by) => billonce.remind('plan_1', by),
    (by) => billonce.signal(RUN, 'resume', by),
    (by) => billonce.retry(RUN, 'all', by),
    (by) => billonce.skip(RUN, ['cus_0'], { reason: 'waived', ...by }),
    (by) => billonce.release({ ...RUN, customers: 'all', sums: [] }, by),
    (by) => billonce.refund({ ...RUN, customers: 'all', part: 0 }, by),
    (by) => billonce.dropHeldRefunds(RUN, ['cus_0'], by),
    (by) => billonce.link(RUN, 'cus_0', by),
    (by) => billonce.paymentsToAuthenticate('cus_0', by),
    (by) => billonce.reconcile(RUN, { accept: ['pi_1'], ...by }),
    (by) =>
      billonce.createSchedule({ kind: 'file', path: '{period}.csv' }, { timing: TIMING, ...by }),
    (by) => billonce.resumeSchedule(by),
    (by) => billonce.triggerSchedule(by),
    (by) => billonce.deleteSchedule(by),
    (by) => billonce.rejectRequest('request_1', { reason: 'no', ...by }),
  ],
  olga: [
    (by) => billonce.start('plan_1', by),
    (by) => billonce.rejectPlan('plan_1', { reason: 'no', ...by }),
    (by) => billonce.approveRequest('request_1', by),
    (by) => billonce.setSeries({ largeTotalFactor: 100, ...by }),
    (by) => billonce.setAccounts('xero', { accounts: { fees: '404' }, ...by }),
  ],
  ana: [
    (by) => billonce.mintKey({ label: 'mine', allow: ['/v1/charges'], ...by }),
    (by) => billonce.addUser(emailOf('eve'), { role: 'admin', ...by }),
    (by) => billonce.changeUser(emailOf('ana'), { role: 'admin', ...by }),
    (by) => removeUser(emailOf('ben'), by),
    (by) => createToken({ email: emailOf('ben'), ...by }),
    (by) => createSignInLink(emailOf('ben'), by),
    (by) => billonce.setRule({ twoPeople: false, ...by }),
  ],
};

test('each act takes its role, and under the rule a token', async () => {
  const team = await startTeam({ customers: 1, twoPeople: true });

  for (const [name, acts] of Object.entries(ACTS)) {
    for (const act of acts) {
      const codeFor = (by) => act(by).catch(({ code }) => code);
      const codes = [await codeFor(team[name]), await codeFor(team.nobody)];
      expect(codes, String(act)).toEqual(['forbidden', 'unauthenticated']);
    }
  }

  await refused(billonce.listUsers(team.ana), 'forbidden');
  await refused(billonce.listRuns({ ...team.nobody, token: '' }), 'unauthenticated');
  await refused(
    team.planAs({ ...team.ana, actor: emailOf('ben') }, billsFor(1)),
    'invalid_options',
  );
  const environment = { ...team.environment, BILLONCE_TOKEN: team.olga.token };
  expect((await team.planAs({ environment }, billsFor(1))).createdBy).toBe(emailOf('olga'));
});

test('a stop needs no token, and a viewer makes none', async () => {
  const team = await startTeam({ customers: 1, twoPeople: true });
  await billonce.start((await team.planAs(team.olga, billsFor(1))).id, team.ana);
  const key = await billonce.mintKey({ label: 'app', allow: ['/v1/charges'], ...team.root });
  const grant = () => team.connections.vault.getGrant(`monthly:${RUN.period}`);

  for (const stop of ['pause', 'cancel', 'revoke']) {
    await refused(billonce.signal(RUN, stop, team.vic), 'forbidden');
  }
  await refused(billonce.stopRefunds(RUN, team.vic), 'forbidden');
  await refused(billonce.pauseSchedule(team.vic), 'forbidden');
  await refused(billonce.revokeKey(key.key_id, team.vic), 'forbidden');
  expect((await grant()).open).toBe(true);

  expect((await billonce.signal(RUN, 'pause', team.olga)).state).toBe('paused');
  await refused(
    billonce.signal(RUN, 'cancel', { ...team.nobody, token: 'old' }),
    'unauthenticated',
  );
  const environment = { ...team.environment, BILLONCE_TOKEN: `bo_token_${'a'.repeat(43)}` };
  expect((await billonce.signal(RUN, 'cancel', { environment })).state).toBe('cancelled');
  expect((await billonce.revokeKey(key.key_id, team.nobody)).status).toBe('revoked');

  const url = new URL(team.environment.DATABASE_URL);
  url.pathname = '/no_such_ledger';
  const withNoLedger = {
    ...team.olga,
    environment: { ...team.environment, DATABASE_URL: url.href },
  };
  await expect(billonce.signal(RUN, 'revoke', withNoLedger)).rejects.toThrow('no_such_ledger');
  expect((await grant()).open).toBe(false);
  await team.work();
  await team.expectCharged([]);
});

test('a removal ends every credential for good, and an admin always remains', async () => {
  const team = await startTeam();
  const session = await sessionOf(team, 'ana');
  const link = await createSignInLink(' Ana@Example.com', team.root);
  const stored = JSON.stringify(
    await team.query('SELECT credentials::text FROM billonce.credentials'),
  );
  for (const secret of [session.token, link.secret, team.ana.token]) {
    expect(stored).not.toContain(secret.slice(-20));
    expect(stored).not.toContain(Buffer.from(secret.slice(-20)).toString('hex'));
    expect(redactSecrets(secret)).toMatch(/^bo_[a-z]+_\[redacted]$/);
  }

  await removeUser(emailOf('ana'), team.root);
  await billonce.addUser(emailOf('ana'), { role: 'admin', ...team.root });

  await refused(currentUser(session), 'unauthenticated');
  await refused(currentUser(team.ana), 'unauthenticated');
  await refused(signIn(link.secret, team.nobody), 'unauthenticated');
  await refused(billonce.addUser('ANA@example.com', { role: 'viewer', ...team.root }), 'refused');

  const removals = ['ana', 'root'].map((name) => removeUser(emailOf(name), team.nobody));
  await Promise.allSettled(removals);
  const admins = (await billonce.listUsers(team.nobody)).items.filter(
    ({ role }) => role === 'admin',
  );
  expect(admins).toHaveLength(1);
  await refused(
    billonce.changeUser(admins[0].email, { role: 'approver', ...team.nobody }),
    'refused',
  );
});

test('a link works once and briefly, and sessions and tokens end', async () => {
  const team = await startTeam();
  const [link, late] = [
    await createSignInLink(emailOf('ana'), team.ana),
    await createSignInLink(emailOf('ana'), team.ana),
  ];
  await refused(currentUser({ ...team.nobody, token: link.secret }), 'unauthenticated');
  await refused(signIn(team.ana.token, team.nobody), 'unauthenticated');

  const tries = await Promise.allSettled([1, 2, 3].map(() => signIn(link.secret, team.nobody)));
  const [session, ...others] = tries.flatMap(({ value }) =>
    value ? [{ ...team.nobody, token: value.token }] : [],
  );
  expect(others).toEqual([]);
  await billonce.changeUser(emailOf('ana'), { role: 'viewer', ...team.root });
  expect((await currentUser(session)).role).toBe('viewer');

  const brief = await createToken({ lifetimeMs: DAY_MS, ...team.ben });
  await refused(billonce.revokeToken(brief.id, team.olga), 'not_found');
  await team.clock.advance(DAY_MS + 1000);
  await refused(currentUser(session), 'unauthenticated');
  await refused(currentUser({ ...team.nobody, token: brief.secret }), 'unauthenticated');
  await refused(signIn(late.secret, team.nobody), 'unauthenticated');

  const { items: tokens } = await billonce.listTokens(team.ben);
  expect(tokens).toHaveLength(1);
  await billonce.revokeToken(tokens[0].id, team.ben);
  await refused(currentUser(team.ben), 'unauthenticated');
});

test("a provider signs in only a user's verified address, and only its first holder", async () => {
  const team = await startTeam();
  const ana = {
    issuer: 'https://id.example.com',
    subject: '1',
    email: 'Ana@example.com',
    emailVerified: true,
  };
  const enter = (change) => billonce.signInWithIdentity({ ...ana, ...change }, team.nobody);

  await refused(enter({ emailVerified: false }), 'unauthenticated');
  await refused(enter({ email: emailOf('eve') }), 'unauthenticated');
  expect((await enter()).user.email).toBe(emailOf('ana'));
  await refused(enter({ subject: '2' }), 'unauthenticated');
});

test('a link is e-mailed only to a user, and at most three at a time', async () => {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const env = { ...mailbox.environment, BILLONCE_CONSOLE_URL: 'https://billing.example.com' };
  const team = await startTeam({ env });

  await createSignInLink(emailOf('ana'), { send: true, ...team.root });
  for (const name of ['eve', 'ana', 'ana', 'ana'])
    await billonce.requestSignInLink(emailOf(name), team.nobody);

  expect(mailbox.messages.map(({ to }) => to)).toEqual(Array(3).fill(emailOf('ana')));
  const code = new URL(mailbox.messages[2].link).searchParams.get('code');
  expect((await signIn(code, team.nobody)).user.email).toBe(emailOf('ana'));
});

test('the audit trail has each act once, however it is paged', async () => {
  const customers = billsFor(3).map(({ customer }) => ({ id: customer, paymentMethod: SOFT }));
  const team = await startTeam({ customers });
  await refused(billonce.setRule({ twoPeople: true, ...team.nobody }), 'unauthenticated');
  await team.setRule(true);
  await team.approveAs(team.ana, await team.planAs(team.olga, billsFor(3)));
  await billonce.retry(RUN, 'all', { waitMs: 0, ...team.olga });
  await billonce.skip(RUN, ['cus_1'], { reason: 'waived', waitMs: 0, ...team.ben });
  await team.setRule(false, 'holidays');
  await team.query('INSERT INTO billonce.rule_changes (two_people) VALUES (true)');

  const { items: all } = await billonce.auditTrail(team.vic);
  expect(all.slice(0, 7)).toMatchObject([
    { actor: expect.stringMatching(/^database user /), action: 'rule turned on' },
    { actor: emailOf('root'), action: 'rule turned off', detail: 'holidays' },
    { actor: emailOf('ben'), action: 'bill skipped', subject: 'cus_1', detail: 'waived', bills: 1 },
    { actor: emailOf('olga'), action: 'bill retried', bills: 3, ...RUN },
    { actor: emailOf('ana'), action: 'run approved' },
    { actor: emailOf('olga'), action: 'plan made' },
    { actor: emailOf('root'), action: 'rule turned on' },
  ]);
  const paged = [];
  for (let after; after !== null;) {
    const page = await billonce.auditTrail({ limit: 1, after, ...team.vic });
    paged.push(...page.items);
    after = page.next;
  }
  expect(paged).toEqual(all);
});
