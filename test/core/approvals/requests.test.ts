import { expect, test, vi } from 'vitest';
import * as billonce from '../../../core/index.js';
import { directStripe } from '../../support/direct-stripe.js';
import { RUN } from '../../support/services.js';
import { GOOD, payOutside, row, seeds } from '../collection/rig.js';
import { emailOf, refused, startTeam } from '../users/rig.js';

const { approveRequest, previewRefund, refund, rejectRequest } = billonce;
const HELD = [row('cus_a'), row('cus_b')];
const BEFORE = [...HELD, row('cus_paid')];

/** One bill is paid. Two are held, since their customers have paid as much some other way. */
async function startWithHolds(twoPeople) {
  const customers = seeds({ cus_a: GOOD, cus_b: GOOD, cus_paid: GOOD });
  const team = await startTeam({ customers, twoPeople });
  for (const { customer } of HELD) await payOutside(directStripe(team), customer);
  await team.approveAs(team.ben, await team.planAs(team.olga, BEFORE));
  return {
    ...team,
    async askToRelease(by, names, edit) {
      const preview = await billonce.previewRelease(RUN, names, by);
      return (await billonce.release({ ...preview, ...edit }, { waitMs: 0, ...by })).request;
    },
    async askToRefund(by, names, options) {
      return (await refund(await previewRefund(RUN, names, { ...options, ...by }), by)).request;
    },
    async refunded() {
      await team.work();
      return (await team.stripe.refunds()).map(({ amount }) => amount);
    },
  };
}

test('a release waits for a second person, and is done once', async () => {
  const team = await startWithHolds(true);
  const request = await team.askToRelease(team.ana, ['cus_a'], { bills: [] });
  expect(request.preview.bills).toMatchObject([{ customer: 'cus_a' }]);
  expect((await team.askToRelease(team.ben, ['cus_a'])).id).toBe(request.id);

  await refused(approveRequest(request.id, team.ana), 'needs_second_person');
  const bySql = `UPDATE billonce.approval_requests SET status = 'approved', decided_by = made_by`;
  await expect(team.query(bySql)).rejects.toThrow('may not decide');
  await team.work();
  await team.expectCharged(BEFORE);

  const tries = await Promise.allSettled(
    [team.ben, team.root].map((by) => approveRequest(request.id, by)),
  );
  expect(tries.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringContaining('has already approved'),
  ]);
  await team.work();
  await team.expectCharged([...BEFORE, row('cus_a')]);
});

test('a request whose bills have changed is stale, and does nothing', async () => {
  const team = await startWithHolds(true);
  const requests = [
    await team.askToRelease(team.olga, 'all'),
    await team.askToRefund(team.olga, 'all'),
  ];
  await billonce.skip(RUN, ['cus_b'], { reason: 'paid by cheque', waitMs: 0, ...team.olga });

  for (const { id } of requests) {
    await refused(approveRequest(id, team.ana), 'stale_preview');
    expect((await billonce.showRequest(id, team.vic)).status).toBe('stale');
  }
  expect(await team.refunded()).toEqual([]);
  await team.expectCharged(BEFORE);
  expect((await team.status()).state).toBe('active');
});

test("with the rule off, an operator's refund waits and an approver's does not", async () => {
  const team = await startWithHolds(false);
  const small = await previewRefund(RUN, ['cus_paid'], { amount: '1.00', ...team.olga });
  await refused(refund({ ...small, amountMinor: 900 }, team.olga), 'stale_preview');
  const { request } = await refund({ ...small, account: 'acct_other' }, team.olga);
  expect(request.preview).toEqual(small);
  expect(await team.refunded()).toEqual([]);

  await team.stopVault();
  await expect(approveRequest(request.id, team.ana)).rejects.toThrow();
  await team.startVault();
  await approveRequest(request.id, team.ana);
  expect(await team.refunded()).toEqual([100]);

  expect(
    await team.askToRefund(team.ana, ['cus_paid'], { amount: '2.00', part: 2 }),
  ).toBeUndefined();
  expect((await team.refunded()).sort()).toEqual([100, 200]);
  expect((await team.trail()).slice(0, 3)).toEqual([
    'ana: refund approved',
    'ana: refund approved',
    'olga: refund requested',
  ]);
});

test('a rejected or withdrawn request is never done', async () => {
  const team = await startWithHolds(true);
  const hers = await team.askToRefund(team.ana, ['cus_paid']);
  const own = await team.askToRelease(team.olga, 'all');

  await refused(rejectRequest(hers.id, { reason: 'no', ...team.olga }), 'forbidden');
  await rejectRequest(hers.id, { reason: 'it was owed', ...team.ben });
  await rejectRequest(own.id, { reason: 'my mistake', ...team.olga });

  for (const { id } of [hers, own]) await refused(approveRequest(id, team.root), 'refused');
  const first = await billonce.listRequests({ limit: 1, ...team.vic });
  const second = await billonce.listRequests({ after: first.next, ...team.vic });
  expect([...first.items, ...second.items].map(({ decidedBy }) => decidedBy)).toEqual(
    ['olga', 'ben'].map(emailOf),
  );
  expect(await team.refunded()).toEqual([]);
  await team.expectCharged(BEFORE);
});

test('a refund that is committed reads approved, even if Temporal then fails', async () => {
  const team = await startWithHolds(true);
  const { id } = await team.askToRefund(team.olga, ['cus_paid']);
  const { workflow } = await team.connections.temporal();
  const down = vi.spyOn(workflow, 'signalWithStart').mockRejectedValue(new TypeError('down'));
  await expect(approveRequest(id, team.ana).finally(() => down.mockRestore())).rejects.toThrow();
  await expect(rejectRequest(id, { reason: 'no', ...team.ben })).rejects.toThrow(
    'already approved',
  );
});
