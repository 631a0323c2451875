import { expect, test } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

const GRANT = `monthly:${RUN.period}`;

test('a ledger row that was tampered with after approval is held, and the others go', async () => {
  const billing = await startBilling({ customers: 3, worker: false });
  await billing.start(billsFor(3), { batched: true });
  await billing.database.query(
    `UPDATE billonce.bills SET amount_minor = 999 WHERE customer = 'cus_0'`,
  );

  await billing.startWorker();

  expect(await billing.wait()).toMatchObject({
    state: 'active',
    counts: { paid: 2, held: 1 },
    exceptions: [{ customer: 'cus_0', reason: expect.stringContaining('not_in_grant') }],
  });
  await billing.expectCharged(billsFor(2, 1));
});

test.each([
  [
    'revoked',
    'key_revoked',
    async ({ connections: { vault } }) => vault.revokeKey((await vault.mintGrantKey(GRANT)).key_id),
  ],
  [
    'expired',
    'key_expired',
    ({ database }) =>
      database.query(
        'UPDATE billonce_vault.keys SET expires_at = now() WHERE grant_id IS NOT NULL; UPDATE billonce_vault.grants SET expires_at = now()',
      ),
  ],
  [
    'at its cap',
    'spend_cap_exceeded',
    ({ database }) => database.query('UPDATE billonce_vault.totals SET approved_minor = 1'),
  ],
])(
  'a key that is %s halts the run, and is not retried as a rate limit',
  async (_, reason, spoil) => {
    const billing = await startBilling({ customers: 1 });
    await billing.stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.create' });
    const running = billing.cli([
      'run',
      await billing.csv(billsFor(1)),
      '--period',
      RUN.period,
      '--yes',
      '--json',
    ]);
    await billing.held();

    await spoil(billing);
    await billing.stripe.releaseHeld();

    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({
      state: 'halted',
      reason: expect.stringContaining(reason),
      counts: { pending: 1 },
    });
    expect(
      (await billing.connections.vault.listAudit({ only: 'refused', limit: 10 })).data,
    ).toHaveLength(1);
    await billing.expectCharged([]);
  },
);
