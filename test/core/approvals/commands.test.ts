import { expect, test } from 'vitest';
import { billonce } from '../../support/cli.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

test('at the command line, one user makes a run and a refund, and another approves them', async () => {
  const billing = await startBilling({ customers: 2 });
  const as =
    (token) =>
    (...args) =>
      billonce(args, { ...billing.environment, BILLONCE_TOKEN: token });
  const join = async (email, role) => {
    await billing.cli(['users', 'add', email, '--role', role]);
    return as((await billing.cli(['users', 'token', email])).stdout.trim());
  };
  const [ana, ben] = await Promise.all([
    join('ana@example.com', 'admin'),
    join('ben@example.com', 'approver'),
  ]);
  expect((await ana('approvals', 'rule', 'on')).stdout).toContain('is on');

  const made = await ana(
    'run',
    await billing.csv(billsFor(2)),
    '--period',
    RUN.period,
    '--yes',
    '--json',
  );
  const { planId } = JSON.parse(made.stdout);
  expect(made).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(`approve ${planId}`) });
  expect(await ana('run', '--plan', planId, '--yes')).toMatchObject({ exitCode: 2 });
  await billing.expectCharged([]);
  expect(await ben('approvals', 'approve', planId, '--yes')).toMatchObject({ exitCode: 0 });
  await billing.expectCharged(billsFor(2));

  expect(await ben('refund', RUN.period, 'cus_0', '--yes')).toMatchObject({ exitCode: 3 });
  const [requestId] = /request_\w+/.exec((await ana('approvals')).stdout);
  expect(await billing.stripe.refunds()).toEqual([]);
  expect((await ana('approvals', 'approve', requestId, '--yes')).stderr).toContain('10.00 USD');
  await expect.poll(() => billing.stripe.refunds(), { timeout: 60_000 }).toHaveLength(1);
  expect((await ben('users', 'audit')).stdout).toMatch(/ben@example.com +refund requested/);
});
