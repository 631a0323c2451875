import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import * as billonce from '../../../core/index.js';
import { startFiring } from '../../../core/schedules/firing.js';
import {
  approveScheduledMonth,
  claimScheduledMonth,
  planScheduledMonth,
} from '../../../core/schedules/firing-steps.js';
import { DAY_MS } from '../../support/clock.js';
import { billsFor } from '../../support/services.js';
import { refused, startTeam } from '../users/rig.js';

// There is no Temporal here, so the test keeps the time and takes each firing's steps.
vi.mock('../../../core/schedules/check.js', () => ({ checkNewSchedule: async () => [] }));
vi.mock('../../../core/schedules/temporal-schedule.js', async (original) => ({
  ...(await original()),
  putTemporalSchedule: vi.fn(),
}));
vi.mock('../../../core/schedules/firing.js', async (original) => ({
  ...(await original()),
  isFiringOpen: async () => false,
  startFiring: vi.fn(),
}));

const SECOND = 'needs_second_person';
const TIMING = { every: 'day', hour: 6, minute: 0, timeZone: 'UTC', bills: 'advance' };
const ceiling = { usd: 5000 };

/** Each day of January 2027 bills another customer. */
async function startScheduling(twoPeople) {
  const team = await startTeam({ customers: 5, at: '2027-01-01T12:00Z', twoPeople });
  const { workerContext } = team;
  const takeSteps = async (claim) => {
    const { outcome } = await planScheduledMonth(workerContext, { claim });
    if (outcome === 'planning') await approveScheduledMonth(workerContext, { claim });
    await team.work();
  };
  startFiring.mockImplementation((_connections, _schedule, claim) => takeSteps(claim));
  for (const day of [1, 2, 3, 4]) await team.csv(billsFor(1, day), `2027-01-0${day}.csv`);
  const source = { kind: 'file', path: join(team.folder, '{period}.csv') };
  return {
    ...team,
    create: (by) => billonce.createSchedule(source, { timing: TIMING, ceiling, ...by }),
    async nextDay() {
      await team.clock.advance(DAY_MS);
      const period = new Date().toISOString().slice(0, 10);
      const claim = { series: 'monthly', period, claimedBy: period };
      await claimScheduledMonth(workerContext, claim);
      await takeSteps(claim);
      return (await billonce.listSchedules(team.vic)).items[0].periods[0];
    },
  };
}

test("a ceiling holds only once approved, and for that schedule, whose plans are its maker's", async () => {
  const team = await startScheduling(true);
  const { request: replaced } = await team.create(team.ana);
  await billonce.deleteSchedule(team.ana);
  const { request } = await team.create(team.ana);
  await refused(billonce.approveRequest(replaced.id, team.ben), 'stale_preview');
  await refused(billonce.approveRequest(request.id, team.ana), SECOND);
  await billonce.pauseSchedule(team.nobody);
  await billonce.resumeSchedule(team.ana);

  const waiting = await team.nextDay();
  expect(waiting.outcome).toBe('waiting');
  await refused(billonce.start(waiting.planId, team.ana), SECOND);
  await team.expectCharged([]);

  await billonce.approveRequest(request.id, team.ben);
  expect((await team.nextDay()).outcome).toBe('approved');
  await team.expectCharged(billsFor(1, 3));

  const triggered = await billonce.triggerSchedule({ period: '2027-01-01', ...team.ben });
  expect(triggered.outcome).toBe('waiting');
  for (const by of [team.ana, team.ben])
    await refused(billonce.start(triggered.planId, by), SECOND);
  await team.expectCharged(billsFor(1, 3));
  await team.approveAs(team.root, { id: triggered.planId });
  await team.expectCharged([...billsFor(1, 1), ...billsFor(1, 3)]);
});

test("one person's ceiling serves no operator's trigger, no rejected rows, and not the rule", async () => {
  const team = await startScheduling(false);
  expect((await team.create(team.ana)).request).toBeUndefined();
  expect((await team.nextDay()).outcome).toBe('approved');

  const period = '2027-01-01';
  const { planId, outcome } = await billonce.triggerSchedule({ period, ...team.olga });
  expect(outcome).toBe('waiting');
  await billonce.rejectPlan(planId, { reason: 'billed by hand', ...team.ben });
  expect((await billonce.triggerSchedule({ period, ...team.ana })).reason).toContain('rejected');

  await team.setRule(true);
  expect((await team.nextDay()).reason).toContain('no second person');
  await team.expectCharged(billsFor(1, 2));
});
