import { describe, expect, test } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { release } from '../../../core/collection/interventions.js';
import { chooseBills } from '../../../core/collection/names.js';
import { withdrawSkipped } from '../../../core/collection/skip.js';
import { Connections } from '../../../core/connections.js';
import { runLabel } from '../../../core/domain/run.js';
import { commitCommand } from '../../../core/runs/commands.js';
import { RUN } from '../../support/services.js';
import { directStripe } from '../../support/direct-stripe.js';
import {
  CONFIRM,
  DAY,
  DEBIT,
  FAILING_DEBIT,
  GOOD,
  HARD,
  SOFT,
  passTime,
  payOutside,
  row,
  startCollection,
} from './rig.js';

const recorded = (rig) =>
  rig.query(`SELECT customer, action, actor, bill_events.reason FROM billonce.bill_events
    JOIN billonce.bills ON key = bill_key ORDER BY at, customer`);
const granted = async ({ connections }) =>
  (await connections.vault.listGrantBills(runLabel(RUN), { limit: 100 })).data
    .map(({ customer }) => customer)
    .sort();

describe('retry', () => {
  test('tries a card whose schedule is used up, but never a barred one or past the limit', async () => {
    const rig = await startCollection(
      { cus_soft: SOFT, cus_hard: HARD, cus_paid: GOOD },
      { retryDays: [] },
    );
    await rig.begin();

    for (let times = 0; times < 11; times++) {
      expect(await rig.retry()).toBe(2);
      await rig.collect();
    }

    expect(await rig.tries('cus_soft')).toBe(9);
    expect(await rig.tries('cus_hard')).toBe(1);
    expect((await rig.status()).counts).toEqual({ paid: 1, needs_customer: 2 });
    expect((await recorded(rig))[0]).toEqual({
      customer: 'cus_hard',
      action: 'retried',
      actor: 'operator',
      reason: 'a reason',
    });
  });

  test('at any step of a scheduled retry makes one attempt', async () => {
    const rig = await startCollection({ cus_a: SOFT });
    await rig.begin();
    await passTime(rig, DAY);
    const [ticket] = await rig.due();

    await rig.retry('cus_a');
    await rig.steps.reserve(ticket);
    await rig.retry('cus_a');
    await rig.stripe.addFault({ kind: 'hold', operation: CONFIRM });
    const charging = rig.steps.charge(ticket);
    await rig.held();
    expect(await rig.retry('cus_a')).toBe(0);
    await rig.stripe.releaseHeld();
    await Promise.all([rig.steps.confirm(ticket, await charging), collectBill(rig.steps, ticket)]);
    await rig.collect();

    expect(await rig.tries('cus_a')).toBe(2);
    expect((await rig.bill('cus_a')).declined.times).toBe(2);
  });

  test('with one unknown customer is refused whole', async () => {
    const rig = await startCollection({ cus_a: SOFT });
    await rig.begin();

    await expect(rig.retry('cus_a', 'cus_typo')).rejects.toMatchObject({
      name: 'Refusal',
      problems: ['"cus_typo" has no bill in this run'],
    });
    await expect(rig.retry('')).rejects.toMatchObject({ name: 'Refusal' });

    expect(await rig.due()).toEqual([]);
  });
});

describe('skip', () => {
  test('cancels the PaymentIntent first, leaves the grant, and outlasts a rerun', async () => {
    const rig = await startCollection({ cus_a: SOFT, cus_b: SOFT });
    await rig.begin();
    await rig.stripe.setBehaviour('cus_a', GOOD);

    expect([await rig.skip('cus_a'), await rig.skip('cus_a')]).toEqual([1, 0]);
    await withdrawSkipped(
      rig.connections,
      await chooseBills(rig.database, RUN, ['cus_a', 'cus_b']),
    );
    expect(await rig.statusOf('cus_a')).toBe('retrying');
    expect(await rig.retry('cus_a')).toBe(0);
    await rig.collect();
    await rig.begin();

    expect(await rig.bill('cus_a')).toMatchObject({ status: 'skipped', reason: 'a reason' });
    expect(await rig.stripe.paymentIntents({ customer: 'cus_a' })).toMatchObject([
      { status: 'canceled' },
    ]);
    await rig.expectCharged([]);
    expect(await granted(rig)).toEqual(['cus_b']);
    expect(await recorded(rig)).toMatchObject([{ customer: 'cus_a', action: 'skipped' }]);
  });

  test('just before the charge is sent stops it', async () => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.approve();
    const [ticket] = await rig.due();
    await rig.steps.reserve(ticket);

    await rig.skip('cus_a');
    await rig.steps.charge(ticket);
    await rig.collect();

    expect(await rig.statusOf('cus_a')).toBe('skipped');
    await rig.expectCharged([]);
  });

  test.each([
    ['hold', 'skipped', []],
    ['hold_reply', 'paid', [row('cus_a')]],
  ])('beside a charge in flight (%s) ends as Stripe does: %s', async (kind, status, charged) => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.approve();
    await rig.stripe.addFault({ kind, operation: CONFIRM });
    const charging = rig.collect();
    await rig.held();

    await rig.skip('cus_a');
    await rig.collect();
    await rig.stripe.releaseHeld();
    await charging;

    expect(await rig.statusOf('cus_a')).toBe(status);
    await rig.expectCharged(charged);
  });

  test('of a debit on its way holds only if the debit fails', async () => {
    const rig = await startCollection({ cus_good: DEBIT, cus_bad: FAILING_DEBIT });
    await rig.begin();

    await rig.skip('cus_good');
    await rig.skip('cus_bad');
    await rig.passDays(6);

    expect([await rig.statusOf('cus_good'), await rig.statusOf('cus_bad')]).toEqual([
      'paid',
      'skipped',
    ]);
    expect(await rig.tries('cus_bad')).toBe(1);
  });

  test('keeps a failed bill from being reopened', async () => {
    const rig = await startCollection({ cus_a: SOFT });
    await rig.begin();
    // Its retries are made first, or it would still be owed them.
    await rig.passDays(17);
    await passTime(rig, 4 * DAY - 3600);
    await rig.collect();
    await passTime(rig, 3600);
    expect(await rig.retry()).toBe(0);
    await rig.collect();
    await rig.stripe.setBehaviour('cus_a', GOOD);

    await rig.skip('cus_a');
    await rig.begin();

    expect(await rig.statusOf('cus_a')).toBe('skipped');
    await rig.expectCharged([]);
  });

  test('never guesses between a set-aside row and an unpaid bill', async () => {
    const rig = await startCollection({ cus_a: SOFT });
    await rig.begin([row('cus_a', 1000, { reference: 'INV-1' })]);
    await rig.begin([row('cus_a', 700, { reference: 'INV-2' })]);
    expect((await rig.status()).counts).toEqual({ retrying: 1, held: 1 });

    await expect(rig.skip('cus_a')).rejects.toThrow('--only');
    await rig.skip('cus_a', 'set-aside');
    await rig.collect();

    expect((await rig.status()).counts).toEqual({ retrying: 1, skipped: 1 });
  });
});

describe('release', () => {
  async function startHeld() {
    const rig = await startCollection({ cus_a: GOOD, cus_b: GOOD });
    await payOutside(directStripe(rig), 'cus_a', 'cus_b');
    await rig.begin([row('cus_a'), row('cus_b'), row('cus_gone')]);
    expect((await rig.status()).counts).toEqual({ held: 3 });
    return rig;
  }

  test('grants and charges held bills, on the default of the day, and no set-aside row', async () => {
    const rig = await startHeld();
    await rig.stripe.setBehaviour('cus_a', HARD);
    await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);

    expect(await rig.release(['cus_a', 'cus_gone'])).toBe(1);
    await rig.collect();
    expect(await granted(rig)).toEqual(['cus_a']);
    expect(await rig.release([])).toBe(1);
    await rig.collect();

    await rig.expectCharged(['cus_a', 'cus_a', 'cus_b', 'cus_b'].map((customer) => row(customer)));
    expect((await rig.status()).counts).toEqual({ paid: 2, held: 1 });
    expect((await recorded(rig)).map(({ action }) => action)).toEqual(['released', 'released']);
  });

  test('frees nothing without the admin token, the sums shown, the vault, or a run that goes on', async () => {
    const rig = await startHeld();
    const { settings, environment } = rig.connections;
    const asWorker = new Connections({ ...settings, BILLONCE_VAULT_TOKEN: undefined }, environment);
    const choice = await chooseBills(rig.database, RUN, []);
    await expect(release(asWorker, choice, { actor: 'worker' })).rejects.toThrow(
      'BILLONCE_VAULT_TOKEN',
    );
    await asWorker.close();

    const shown = { sums: [{ currency: 'usd', bills: 1, amountMinor: 1000 }] };
    await expect(rig.release([], shown)).rejects.toThrow('changed meanwhile');
    await rig.connections.vault.closeGrant(runLabel(RUN));
    await expect(rig.release([])).rejects.toThrow('grant is closed');
    await commitCommand(rig.connections.database, RUN, 'cancel');
    expect(await rig.release([])).toBe(0);

    expect((await rig.status()).counts).toEqual({ held: 3 });
    expect(await recorded(rig)).toEqual([]);
  });
});
