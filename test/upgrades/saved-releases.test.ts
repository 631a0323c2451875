import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Worker } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { Office } from '../business/office.js';
import { DECEMBER, invoice } from '../business/rig.js';
import { startBilling } from '../support/billing.js';
import { buildPath } from '../support/build.js';
import { directStripe } from '../support/direct-stripe.js';
import { startInstallation } from '../support/installation.js';
import { CUSTOMERS, SETTLED, readBack } from './in-use.js';
import { ACCOUNT, loadSaved, savedBy, savedReleases } from './saved.js';

describe.each(savedReleases())('what %s stored', (version) => {
  const read = (file) => readFile(savedBy(version, file), 'utf8');

  test('its workflow histories replay', async () => {
    const histories = (await read('histories.jsonl')).trim().split('\n').map(JSON.parse);
    const workflowBundle = { codePath: buildPath('workflows/bundle.js') };
    const errors = new Map();
    for await (const { workflowId, error } of Worker.runReplayHistories(
      { workflowBundle },
      histories,
    )) {
      errors.set(workflowId, error?.message);
    }

    expect(errors).toEqual(new Map(histories.map(({ workflowId }) => [workflowId, undefined])));
  });

  test('its dump of a half-finished run is opened and finished, with nobody charged twice', async () => {
    const { run, rows, customers, intents, charges } = JSON.parse(await read('stripe.json'));
    const databaseUrl = await loadSaved(version, 'dump.sql');
    const billing = await startBilling({ customers, databaseUrl, accountId: ACCOUNT });
    await restoreStripe(billing, intents, charges);
    const before = (await billing.status(run)).counts;

    await billing.stripe.setBehaviour('cus_1', 'pm_card_visa');
    await billing.stripe.setDefaultPaymentMethod('cus_3', 'pm_card_visa');
    await billing.stripe.advanceClock(7 * 86_400);
    // The dump holds nothing of Temporal's.
    await billing.command('resume', run);
    await billing.cli(['retry', run.period]);
    await billing.cli(['reconcile', run.period]);
    await billing.command('resume', run);
    const after = await billing.until(({ state }) => state === 'finished', run);

    expect(Object.keys(before).sort()).toEqual([
      'needs_customer',
      'paid',
      'pending',
      'processing',
      'retrying',
      'unknown',
    ]);
    expect(after).toMatchObject({
      counts: { paid: rows.length },
      reconciliation: { remaining: 0 },
    });
    await billing.expectCharged(rows);
  });
});

test.each(savedReleases().filter((version) => existsSync(savedBy(version, 'in-use.sql'))))(
  'a ledger that %s used for two months reads as it did, and knows what is settled',
  async (version) => {
    const databaseUrl = await loadSaved(version, 'in-use.sql');
    const saved = JSON.parse(await readFile(savedBy(version, 'in-use.json'), 'utf8'));
    const installation = await startInstallation({
      customers: CUSTOMERS,
      databaseUrl,
      accountId: ACCOUNT,
    });

    expect(await readBack(installation)).toMatchObject(saved);

    const fresh = invoice('cus_0', 12, 'A-3', { issue_date: '2026-12-02' });
    const run = { ...DECEMBER, series: 'later' };
    const plan = await new Office(installation.environment).approve([...SETTLED, fresh], run);
    expect(plan.inAll).toEqual({ bills: 1, totals: { usd: 1200 } });
  },
);

/** Makes the same objects again. Their idempotency keys are gone, as after a day. */
async function restoreStripe(billing, intents, charges) {
  const { paymentIntents } = directStripe(billing);
  for (const { id, customer, amount, currency, metadata } of intents) {
    expect((await paymentIntents.create({ customer, amount, currency, metadata })).id).toBe(id);
  }
  for (const charge of charges.sort((a, b) => a.receivedAtMs - b.receivedAtMs)) {
    const parameters = { payment_method: charge.paymentMethod, off_session: true };
    await paymentIntents.confirm(charge.paymentIntent, parameters).catch((error) => {
      if (error.statusCode !== 402) throw error;
    });
  }
}
