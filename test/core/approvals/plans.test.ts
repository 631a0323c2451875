import { expect, onTestFinished, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import { openOutbox, sendWave } from '../../../core/notifications/mail/sender.js';
import { smtpError, startMailbox } from '../../support/mailbox.js';
import { RUN, billsFor, logger } from '../../support/services.js';
import { emailOf, refused, startTeam } from '../users/rig.js';

const SECOND = 'needs_second_person';
const rows = billsFor(2).map((row) => ({ ...row, reference: `INV-${row.customer}` }));

test('a maker never approves: not as a new user, after a stop, or in SQL', async () => {
  const team = await startTeam({ customers: 2 });
  const anonymous = await team.planAs({ ...team.nobody, actor: emailOf('olga') }, rows);
  await team.setRule(true);
  await refused(team.approveAs(team.ana, anonymous), SECOND);

  const plan = await team.planAs(team.ana, rows);
  await refused(team.approveAs(team.ana, plan), SECOND);
  await billonce.removeUser(emailOf('ana'), team.root);
  const again = await team.join('ANA', 'admin', team.root);
  await refused(team.approveAs(again, plan), SECOND);

  await billonce.start(plan.id, team.ben);
  await billonce.signal(RUN, 'cancel', again);
  await refused(team.approveAs(again, plan), SECOND);
  for (const actor of [emailOf('ana'), emailOf('olga'), 'the schedule']) {
    const approval = `INSERT INTO billonce.run_events (run_id, action, actor, plan_id)
      SELECT id, 'approved', $1, $2 FROM billonce.runs`;
    await expect(team.query(approval, actor, plan.id)).rejects.toThrow('may not approve');
  }
  await team.work();
  await team.expectCharged([]);

  await team.approveAs(team.ben, plan);
  await team.expectCharged(rows);
});

test("another's plan of your rows is still yours", async () => {
  const team = await startTeam({ customers: 2, twoPeople: true });
  const first = await team.planAs(team.ana, rows);
  const second = await team.planAs(team.olga, rows);
  await billonce.discard(first.id, team.ana);

  await refused(team.approveAs(team.ana, second), SECOND);
  expect(await billonce.planApproval(second.id, team.ben)).toMatchObject({
    makers: [emailOf('ana'), emailOf('olga')],
    obstacle: null,
  });
  await team.expectCharged([]);
});

test('an adjustment and a reopening each take two people', async () => {
  const team = await startTeam({ customers: 2, twoPeople: true });
  const { id } = await team.planAs(team.ana, rows);
  await billonce.start(id, team.ben);
  await billonce.skip(RUN, ['cus_1'], { reason: 'waived', waitMs: 0, ...team.ana });
  await team.work();

  const lower = await team.planAs(team.ana, [{ ...rows[0], amount_minor: '900' }], {
    adjust: true,
  });
  const reopened = await billonce.reopen(['INV-cus_1'], team.ana);
  for (const plan of [lower, reopened]) await refused(team.approveAs(team.ana, plan), SECOND);
  await team.work();
  await team.expectCharged([rows[0]]);
  expect(await team.stripe.refunds()).toEqual([]);

  for (const plan of [lower, reopened]) await team.approveAs(team.ben, plan);
  await team.expectCharged(rows);
  expect(await team.stripe.refunds()).toMatchObject([{ amount: 100 }]);
});

test('a rejection holds for earlier plans of the same rows, with the rule off too', async () => {
  const team = await startTeam({ customers: 2 });
  const plans = [await team.planAs(team.olga, rows), await team.planAs(team.olga, rows)];

  await billonce.rejectPlan(plans[1].id, { reason: 'wrong month', ...team.ana });

  for (const plan of plans) await refused(team.approveAs(team.nobody, plan), 'refused');
  expect((await billonce.pendingWork(team.vic)).awaitingApproval).toEqual([]);
  expect((await billonce.planApproval(plans[1].id, team.olga)).rejectionReason).toBe('wrong month');
  await team.expectCharged([]);

  const anew = await team.planAs(team.ana, rows);
  await team.approveAs(team.ana, anew);
  await refused(billonce.rejectPlan(anew.id, { reason: 'late', ...team.ben }), 'refused');
  await team.expectCharged(rows);
});

test('each user who could approve is told once, while it still waits', async () => {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const env = { ...mailbox.environment, BILLONCE_CONSOLE_URL: 'https://billing.example.com' };
  const team = await startTeam({ customers: 2, env });
  const mailer = await openOutbox(team.workerContext, logger);
  const work = async () => {
    while ((await sendWave(team.workerContext, mailer)).looks > 0);
  };
  const told = async () => {
    await Promise.all([work(), work()]);
    return mailbox.messages
      .splice(0)
      .map(({ to, link }) => `${to} ${new URL(link).pathname}`)
      .sort();
  };

  await team.planAs(team.ana, [rows[0]]);
  expect(await told()).toEqual([]);

  await team.setRule(true);
  await team.planAs(team.ana, [rows[1]]);
  const plan = await team.planAs(team.ana, rows);
  mailbox.onMessage = ({ to }) =>
    to === emailOf('root') ? Promise.reject(smtpError(451)) : undefined;
  expect(await told()).toEqual([`ben@example.com /plans/${plan.id}`]);
  mailbox.onMessage = () => undefined;
  await team.clock.advance(61_000);
  expect(await told()).toEqual([`root@example.com /plans/${plan.id}`]);
  await team.planAs(team.ana, rows);
  expect(await told()).toEqual([]);

  await team.approveAs(team.ben, plan);
  const { request } = await billonce.refund(
    await billonce.previewRefund(RUN, 'all', team.root),
    team.root,
  );
  await billonce.removeUser(emailOf('ben'), team.root);
  expect(await told()).toEqual([`ana@example.com /requests/${request.id}`]);
});

test('a rejection cannot be discarded', async () => {
  const team = await startTeam({ customers: 1 });
  const { id } = await team.planAs(team.olga, billsFor(1));
  await billonce.rejectPlan(id, { reason: 'wrong file', ...team.ana });
  await expect(billonce.discard(id, team.olga)).rejects.toThrow('stays on record');
});
