import { describe, expect, onTestFinished, test } from 'vitest';
import { doctor, link } from '../../../core/index.js';
import { redactSecrets } from '../../../core/platform/secrets.js';
import { DAY_MS } from '../../support/clock.js';
import { directStripe } from '../../support/direct-stripe.js';
import { startMailbox } from '../../support/mailbox.js';
import { RUN, STRIPE_KEY } from '../../support/services.js';
import { CONFIRM, DEBIT, GOOD, HARD, SOFT, row, startCollection } from '../collection/rig.js';

const SESSIONS = 'billing_portal.sessions.create';

/** With the worker's token, which is all that a link needs. */
const linkFor = (rig, name) => link(RUN, name, { environment: rig.workerEnvironment });

async function declined(method = HARD, rows = undefined) {
  const rig = await startCollection({ cus_a: method });
  await directStripe(rig).customers.update('cus_a', { email: 'a@example.com' });
  await rig.begin(rows);
  return { ...rig, ...(await linkFor(rig, 'cus_a')) };
}

test("a saved card is tried at a small account's next pass, on the same PaymentIntent", async () => {
  const rig = await declined();
  await rig.catchUp();
  await rig.stripe.followLink(rig.url);

  await rig.clock.advance(rig.connections.settings.BILLONCE_POLL_INTERVAL);
  await rig.catchUp();

  await rig.expectCharged([row('cus_a')]);
  expect(await rig.stripe.paymentIntents()).toHaveLength(1);
});

test('the command prints a link that no table keeps and no log would show', async () => {
  const rig = await declined(HARD, [row('cus_a', 1000, { reference: 'INV-1' })]);

  const { stdout, stderr } = await rig.cli(['link', RUN.period, 'INV-1']);

  const url = stdout.trim();
  expect(stderr).toContain('10.00 USD');
  await rig.stripe.followLink(url);
  await rig.catchUp();
  await rig.expectCharged([row('cus_a')]);
  const [{ everything }] = await rig.query(
    `SELECT string_agg(query_to_xml(format('TABLE %I.%I', schemaname, tablename), false, false, '')::text, '')
       AS everything FROM pg_tables WHERE schemaname LIKE 'billonce%'`,
  );
  const token = url.split('/').at(-1);
  expect(everything).toContain('given a link');
  expect(everything).toContain('POST /v1/billing_portal/sessions');
  expect(everything + redactSecrets(`could not send ${url}`)).not.toContain(token);
});

test('no link is made where it cannot help', async () => {
  const named = { id: 'pm_named', like: SOFT };
  const methods = { cus_paid: GOOD, cus_debit: DEBIT, cus_named: named, cus_skip: HARD };
  const rig = await startCollection(methods);
  await rig.begin(
    Object.keys(methods).map((id) =>
      row(id, 1000, { payment_method: id === 'cus_named' ? 'pm_named' : '' }),
    ),
  );
  await rig.skip('cus_skip');

  for (const [customer, why] of Object.entries({
    cus_paid: 'is paid',
    cus_debit: 'is processing',
    cus_named: 'names pm_named',
    cus_skip: 'about to be skipped',
    cus_nobody: 'has no bill',
  })) {
    await expect(linkFor(rig, customer)).rejects.toMatchObject({
      name: 'Refusal',
      problems: [expect.stringContaining(why)],
    });
  }
  expect(await rig.stripe.requests({ operation: SESSIONS })).toEqual([]);
});

test('a link can be recovered until it says, and only by a customer with an address', async () => {
  const rig = await declined();
  await directStripe(rig).customers.update('cus_a', { email: '' });
  const brief = await linkFor(rig, 'cus_a');
  expect([rig.recoverable, brief.recoverable]).toEqual([true, false]);

  await rig.clock.advance(brief.expiresAt - Date.now() + 1000);
  await expect(rig.stripe.followLink(brief.url)).rejects.toThrow('e-mail address');
  await directStripe(rig).customers.update('cus_a', { email: 'a@example.com' });
  await rig.clock.advance(rig.expiresAt - Date.now() - DAY_MS);
  await rig.stripe.followLink(rig.url);
  await rig.clock.advance(DAY_MS + 1000);
  await expect(rig.stripe.followLink(rig.url)).rejects.toThrow('expired');
});

test('a configuration that is widened in the Dashboard is no longer used', async () => {
  const rig = await declined();
  const { configurations } = directStripe(rig).billingPortal;
  const [{ id }] = (await configurations.list()).data;
  await configurations.update(id, { features: { subscription_cancel: { enabled: true } } });
  await rig.clock.advance(61_000);

  await linkFor(rig, 'cus_a');

  const events = await directStripe(rig).events.list({ type: 'billing_portal.session.created' });
  expect(events.data.map(({ data }) => data.object.configuration === id)).toEqual([false, true]);
});

test("doctor tries the portal's permissions, and makes nothing", async () => {
  const rig = await startCollection({});
  const portal = async (denied, more = {}) => {
    await rig.stripe.setKey(STRIPE_KEY, { denied });
    const environment = { ...rig.environment, TEMPORAL_ADDRESS: undefined, ...more };
    return (await doctor({ environment })).checks.find(({ name }) => name === 'customer portal');
  };

  expect(await portal(['billing_portal'])).toMatchObject({
    status: 'warning',
    detail: expect.stringContaining('not read'),
  });
  expect(await portal([SESSIONS])).toMatchObject({
    status: 'warning',
    detail: expect.stringContaining('not write'),
  });
  const mail = await startMailbox();
  onTestFinished(mail.close);
  expect(await portal([SESSIONS], mail.environment)).toMatchObject({ status: 'failed' });
  expect(await portal([])).toMatchObject({ status: 'ok' });
  expect((await directStripe(rig).billingPortal.configurations.list()).data).toEqual([]);
});

describe('a card that is saved', () => {
  test.each([
    ['succeeds', GOOD],
    ['is declined', SOFT],
  ])('during a retry that %s pays once', async (_, oldCard) => {
    const rig = await declined(SOFT);
    await rig.stripe.setBehaviour('cus_a', oldCard);
    await rig.retry('cus_a');
    await rig.stripe.addFault({ kind: 'hold', operation: CONFIRM });
    const retrying = rig.collect();
    await rig.held();

    await rig.stripe.followLink(rig.url);
    await rig.poll();
    await rig.stripe.releaseHeld();
    await retrying;
    await rig.poll();
    await rig.collect();

    await rig.expectCharged([row('cus_a')]);
    expect(await rig.stripe.paymentIntents()).toHaveLength(1);
  });

  test.each([
    ['a skip', 'skipped', (rig) => rig.skip('cus_a')],
    ['a cancel', 'cancelled', (rig) => rig.command('cancel')],
    ['the window', 'failed', (rig) => rig.query('UPDATE billonce.runs SET collect_until = now()')],
  ])('after %s is not charged', async (_, status, stop) => {
    const rig = await declined();
    await stop(rig);

    await rig.stripe.followLink(rig.url);
    await rig.poll();
    await rig.collect();

    await rig.expectCharged([]);
    expect(await rig.statusOf('cus_a')).toBe(status);
  });

  test('is not tried if it is the stolen one, entered again', async () => {
    const rig = await declined({ like: HARD, fingerprint: 'stolen' });

    await rig.stripe.followLink(rig.url, { fingerprint: 'stolen' });
    await rig.catchUp();
    expect(await rig.tries('cus_a')).toBe(1);

    await rig.stripe.followLink(rig.url);
    await rig.catchUp();
    await rig.expectCharged([row('cus_a')]);
  });

  test('pays the open bills of every run, as the link said, but none that names its method', async () => {
    const rig = await declined({ id: 'pm_named', like: SOFT });
    const usage = row('cus_a', 2500);
    await rig.start([usage], { series: 'usage' });
    await rig.start([row('cus_a', 4000, { payment_method: 'pm_named' })], { series: 'named' });
    await rig.work();

    const { url, bills } = await linkFor(rig, 'cus_a');
    await rig.stripe.followLink(url);
    await rig.catchUp();

    expect(bills.map(({ amountMinor }) => amountMinor).sort()).toEqual([1000, 2500]);
    await rig.expectCharged([row('cus_a'), usage]);
  });
});
