import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { readPlan } from '../../core/index.js';
import { invoice, refusal, row, stuck } from '../core/plans/rig.js';
import { startInstallation } from '../support/installation.js';
import { ACCOUNT, loadSaved, savedBy } from './saved.js';

/** Release 0.1.0's saved ledger, changed by `sql` before it is upgraded. */
async function upgraded(sql) {
  const databaseUrl = await loadSaved('0.1.0', 'dump.sql', sql);
  const { customers } = JSON.parse(await readFile(savedBy('0.1.0', 'stripe.json'), 'utf8'));
  return startInstallation({ customers, databaseUrl, accountId: ACCOUNT });
}

const withReferences = (table, customer, references) =>
  `UPDATE billonce.${table} SET details = '${JSON.stringify({ references })}' WHERE customer = '${customer}';`;

test("0.1.0's references are known after the upgrade, in any case or script", async () => {
  const ledger = await upgraded(
    withReferences('bills', 'cus_0', ['Inv-1']) +
      withReferences('bills', 'cus_1', ['ÄRENDE-2', 'INV-3']),
  );

  const plan = await ledger.plan(
    [
      invoice('cus_0', '70.00', ' iNV-1'),
      invoice('cus_1', '70.00', 'ärende-2'),
      invoice('cus_1', '5.00', 'INV-4'),
    ],
    { series: 'other' },
  );

  expect(stuck(plan)).toEqual({ reused_reference: ['cus_0', 'cus_1'] });
  expect(plan.toCharge.totals).toEqual({ usd: 500 });
});

test("0.1.0's latest plan can still be approved, unless it added invoices up", async () => {
  const read = async ({ query, environment }) => {
    const [{ id }] = await query('SELECT id FROM billonce.plans ORDER BY created_at DESC');
    return readPlan(id, { environment });
  };
  const single = ['bills', 'plan_bills'].map((table) => withReferences(table, 'cus_5', ['Inv-1']));

  const plan = await read(await upgraded(single.join('')));
  const summed = await upgraded(withReferences('plan_bills', 'cus_5', ['A', 'B']));

  expect(Object.keys(plan.effects)).toEqual(['unchanged']);
  expect(await refusal(read(summed))).toContain('Plan the file again');
});

test('what 0.1.0 undid is not billed again by its file', async () => {
  const ledger = await upgraded(`
    SET search_path = billonce;
    UPDATE bills SET version = version + 1, status = 'refunded', refunded_minor = amount_minor WHERE customer = 'cus_0';
    INSERT INTO refunds (key, run_id, bill_key, part, payment_intent, amount_minor, currency, requested_by, status, stripe_refund)
    SELECT key, run_id, key, 0, payment_intent, amount_minor, currency, 'finance', 'succeeded', 're_1' FROM bills WHERE customer = 'cus_0';
    INSERT INTO run_events (run_id, action, actor) VALUES (1, 'refunds requested', 'finance')`);

  const plan = await ledger.plan([row('cus_0', '10.00')], { period: '2027-01' });

  expect(plan.counts).toEqual({ refunded: 1 });
});
