import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { findRun } from '../../../core/ledger/runs.js';
import { writeReport } from '../../../core/reports/write-report.js';
import {
  ESCAPES,
  EXPIRED,
  JANUARY,
  NO_FUNDS,
  SLOW_DEBIT,
  UNPRINTABLE,
  invoice,
  parseCsv,
  row,
  rowsOf,
  startLedger,
} from './rig.js';

const EVERY_GUARD_LIFTED = { allowLookAlikes: true, allowReusedReferences: true };

test("bills are listed in the source's order, under its own references and names", async () => {
  const ledger = await startLedger([
    { id: 'cus_a', email: 'a@example.com' },
    { id: 'cus_b', email: 'b@example.com', paymentMethod: NO_FUNDS },
  ]);
  await ledger.run([
    invoice('nobody@example.com', '5.00', 'INV-0'),
    invoice('B@Example.com', '5500', 'INV-1', { currency: 'jpy', metadata: { plan: 'pro' } }),
    invoice('a@example.com', '1000.10', 'INV-2'),
    invoice('a@example.com', '0.20', 'INV-3'),
  ]);
  const [{ id }] = await ledger.stripe
    .paymentIntents()
    .then((all) => all.filter((intent) => intent.customer === 'cus_a'));

  const rows = parseCsv(await ledger.report());

  expect(rows).toMatchObject([
    {
      reference: 'INV-1',
      customer: 'cus_b',
      source_customer: 'B@Example.com',
      amount: '5500',
      status: 'retrying',
      reason: 'insufficient_funds',
      'metadata.plan': 'pro',
    },
    { reference: 'INV-2', amount: '1000.10', status: 'paid', payment_intent: id },
    { reference: 'INV-3', amount: '0.20', status: 'paid', payment_intent: id },
    { reference: 'INV-0', source_customer: 'nobody@example.com', status: 'held' },
  ]);
  expect(JSON.parse(await ledger.report('--format', 'json', '--status', 'retrying'))).toMatchObject(
    {
      period: JANUARY,
      totals: { usd: { paid: 100030, held: 500 }, jpy: { retrying: 5500 } },
      bills: [{ reference: 'INV-1', amount: '5500', metadata: { plan: 'pro' } }],
    },
  );
  expect(JSON.parse(await ledger.report('--json', '--status', 'disputed')).bills).toEqual([]);
});

test.each(['csv', 'json'])(
  'a %s report bills again what is unpaid, and nothing else',
  async (format) => {
    const ledger = await startLedger([
      ...['paid', 'refunded', 'unknown', 'skipped', 'failed', 'cancelled'].map((name) => ({
        id: `cus_${name}`,
      })),
      { id: 'cus_debit', paymentMethod: SLOW_DEBIT },
    ]);
    const details = { description: 'Seats, "pro";\nyearly', metadata: { plan: 'pro' } };
    const first = await ledger.start([
      ...['paid', 'refunded', 'unknown', 'skipped', 'debit'].map((name) =>
        row(`cus_${name}`, '10.00'),
      ),
      row('cus_nobody', '10.00'),
      row('cus_failed', '1.250', { currency: 'kwd' }),
      invoice('cus_cancelled', '1200.01', 'INV-1', details),
      invoice('cus_cancelled', '49.98', 'INV-2', details),
    ]);
    for (const status of ['skipped', 'failed', 'cancelled'])
      await ledger.setStatus(`cus_${status}`, status);
    await ledger.query(
      `UPDATE billonce.bills SET status = 'unknown', payment_intent = 'pi_1', due_at = now() + interval '1 hour' WHERE customer = 'cus_unknown'`,
    );
    await ledger.collect();
    await ledger.setStatus('cus_refunded', 'refunded');
    await ledger.report('--out', `all.${format}`);
    const file = { kind: 'file', path: join(ledger.folder, `all.${format}`) };
    const termsOf = async (plan) =>
      (await ledger.billsOf(plan))
        .filter(({ customer, action }) => action === 'insert' && /failed|cancelled/.test(customer))
        .map(({ customer, amount_minor, currency, details }) => ({
          customer,
          amount_minor,
          currency,
          // With no reference, an invoice's hash is of its series.
          details: {
            ...details,
            invoices: details.invoices.map((each) => ({ ...each, hash: null })),
          },
        }));

    const heedless = await ledger.plan(file, {
      series: 'heedless',
      options: { columns: { status: 'none' } },
      ...EVERY_GUARD_LIFTED,
    });
    expect(heedless.counts).toEqual({ pending: 2 });

    const before = await ledger.charged();
    const again = await ledger.run(file, { series: 'again' });
    expect(await termsOf(again)).toEqual(await termsOf(first));
    expect(await ledger.charged()).toEqual(
      [...before, 'cus_cancelled 124999 usd', 'cus_failed 1250 kwd'].sort(),
    );
  },
);

test('a bill that its own run is still collecting is held when fed back', async () => {
  const ledger = await startLedger([{ id: 'cus_a', paymentMethod: EXPIRED }]);
  await ledger.run([row('cus_a', '10.00')]);
  await ledger.report('--status', 'needs_customer', '--out', 'unpaid.csv');

  const plan = await ledger.plan(
    { kind: 'file', path: join(ledger.folder, 'unpaid.csv') },
    { series: 'again' },
  );

  expect(plan.counts).toEqual({ held: 1 });
});

test('formulas, escapes and keys in the text stay inert', async () => {
  const ledger = await startLedger([{ id: 'cus_a', name: '@SUM(A1)' }]);
  await ledger.run([
    invoice('@SUM(A1)', '10.00', '=1+1', { description: '+cmd|calc', metadata: { note: '-2+3' } }),
  ]);
  await ledger.query(
    'UPDATE billonce.bills SET reason = to_jsonb($1::text)',
    `${ESCAPES}\rsk_live_abc123`,
  );

  const [csv, json] = [await ledger.report(), await ledger.report('--json')];

  expect(parseCsv(csv)).toMatchObject([
    {
      reference: "'=1+1",
      source_customer: "'@SUM(A1)",
      description: "'+cmd|calc",
      'metadata.note': "'-2+3",
    },
  ]);
  expect(csv + json).not.toMatch(UNPRINTABLE);
  expect(csv + json).not.toContain('abc123');
  expect(JSON.parse(json).bills).toMatchObject([
    { reference: '=1+1', reason: expect.stringContaining(ESCAPES) },
  ]);
});

test('a report is of one instant, and comes a page at a time', async () => {
  const ledger = await startLedger(1200);
  await ledger.start(rowsOf(1200, '10.00'));
  const pieces = [];
  const out = new Writable({
    highWaterMark: 1,
    write(piece, _, done) {
      pieces.push(String(piece));
      ledger
        .query(
          `UPDATE billonce.bills SET status = 'skipped', due_at = NULL WHERE status = 'pending'`,
        )
        .then(() => done(), done);
    },
  });
  const run = await findRun(ledger.database, { series: 'monthly', period: JANUARY });

  await writeReport(ledger.database, run, { format: 'json', statuses: ['pending'] }, out);

  const { counts, bills } = JSON.parse(pieces.join(''));
  expect([counts, bills.length]).toEqual([{ pending: 1200 }, 1200]);
  expect(Math.max(...pieces.map((piece) => piece.split('\n').length - 1))).toBe(1000);
});

test('a mistaken request is refused, and a report that fails leaves the earlier file', async () => {
  const ledger = await startLedger(1);
  await ledger.start(rowsOf(1, '10.00'));
  for (const [args, message] of [
    [[JANUARY, '--status', 'paid,unpaid'], /"unpaid" is not a status/],
    [[JANUARY, '--out', 'report.xlsx'], /no \.xlsx report/],
    [[JANUARY, '--out', 'missing/report.csv'], /cannot be written/],
    [[JANUARY, '--format', 'html', '--status', 'paid'], /whole run/],
    [['2023-01', '--out', 'report.csv'], /no run for 2023-01/],
  ]) {
    expect(await ledger.cli(['report', ...args])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(message),
    });
  }

  await ledger.report('--out', 'report.csv');
  await ledger.query('ALTER TABLE billonce.plan_bills RENAME TO mislaid');
  expect((await ledger.cli(['report', JANUARY, '--out', 'report.csv'])).exitCode).toBe(1);
  expect(await readdir(ledger.folder)).toEqual(['report.csv']);
  expect(parseCsv(await readFile(join(ledger.folder, 'report.csv'), 'utf8'))).toHaveLength(1);
});
