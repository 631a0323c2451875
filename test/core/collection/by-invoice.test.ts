import { describe, expect, test } from 'vitest';
import { runLabel } from '../../../core/domain/run.js';
import { directStripe } from '../../support/direct-stripe.js';
import { RUN } from '../../support/services.js';
import { NEXT_RUN, invoice, startInvoicing } from './invoice-rig.js';
import { FAILING_DEBIT, GOOD, HARD, SOFT, payOutside, row } from './rig.js';

const TWO = [invoice('INV-1', 1000), invoice('INV-2', 2500)];

/** The rows are declined once, and the card would now be accepted. */
async function startDeclined(rows) {
  const rig = await startInvoicing({ cus_a: SOFT, cus_b: SOFT });
  await rig.run(rows);
  await rig.stripe.setBehaviour('cus_a', GOOD);
  await rig.stripe.setBehaviour('cus_b', GOOD);
  return rig;
}

describe('a name', () => {
  test('may be a reference, in any case, and one that is also a customer is refused', async () => {
    const rig = await startDeclined([invoice('cus_b', 1000), invoice('INV-2', 2000, 'cus_b')]);

    await expect(rig.retry(['cus_b'])).rejects.toMatchObject({
      problems: ['"cus_b" may be "customer:cus_b" or "cus_a:cus_b"'],
    });
    await rig.retry(['invoice:cus_b']);
    expect(await rig.paid()).toEqual([1000]);
    await rig.retry([' inv-2']);
    expect(await rig.paid()).toEqual([1000, 2000]);
  });

  test('that covers two unpaid bills skips neither, and a currency tells them apart', async () => {
    const rig = await startDeclined([row('cus_a', 1000), row('cus_a', 2000, { currency: 'eur' })]);

    await expect(rig.skip(['cus_a'])).rejects.toMatchObject({
      problems: [expect.stringContaining('cus_a:EUR')],
    });
    await rig.skip(['cus_a:EUR']);
    await rig.retry(['cus_a']);

    expect(await rig.paid()).toEqual([1000]);
  });
});

describe('skipping one invoice of a bill', () => {
  test('collects the rest alone, however often it or the file is repeated', async () => {
    const rig = await startDeclined(TWO);

    expect(await rig.skip(['INV-1'])).toMatchObject({ changed: 1 });
    expect(await rig.skip(['INV-1'])).toMatchObject({ changed: 0, personNeeded: false });
    await rig.run(TWO);

    expect(await rig.paid()).toEqual([2500]);
    expect(await rig.bills()).toEqual(['INV-1 skipped 1000', 'INV-2 paid 2500']);
  });

  test('works before the first try, and twice before a cancel has been seen', async () => {
    const rig = await startInvoicing({ cus_a: GOOD, cus_b: SOFT });
    const ofB = [700, 800, 900].map((amount) => invoice(`B-${amount}`, amount, 'cus_b'));
    await rig.run(ofB);
    await rig.stripe.setBehaviour('cus_b', GOOD);
    await rig.start([...ofB, ...TWO]);

    await rig.cli(['skip', RUN.period, 'INV-2', 'B-700', '--reason=waived', '--wait=0']);
    await rig.skip(['B-900']);

    expect(await rig.paid()).toEqual([800, 1000]);
  });

  test('carries a rest that is below the minimum, and takes it out of the grant', async () => {
    const rig = await startDeclined([invoice('INV-1', 1000), invoice('INV-2', 30)]);

    await rig.skip(['INV-1']);

    expect(await rig.bill('cus_a')).toMatchObject({ status: 'cancelled', reasonCode: 'carried' });
    const granted = await rig.connections.vault.listGrantBills(runLabel(RUN), { limit: 10 });
    expect(granted.data).toEqual([]);
    await rig.run([invoice('INV-3', 2000)], NEXT_RUN);
    expect(await rig.paid()).toEqual([2030]);
  });

  test('leaves the credit note with the rest, and never skips the note itself', async () => {
    const rig = await startDeclined([...TWO, invoice('CN-1', -1500)]);

    await expect(rig.skip(['CN-1'])).rejects.toMatchObject({
      problems: [expect.stringContaining('credit note')],
    });
    await rig.skip(['INV-2']);

    expect(await rig.paid()).toEqual([]);
    expect(await rig.bills()).toEqual(['CN-1+INV-1 skipped 0', 'INV-2 skipped 2500']);
  });

  test('holds the rest of a debit that then fails', async () => {
    const rig = await startInvoicing({ cus_a: FAILING_DEBIT });
    await rig.run(TWO);

    expect(await rig.skip(['INV-1'])).toMatchObject({ personNeeded: true });
    await rig.passDays(6);
    expect(await rig.bills()).toEqual(['INV-1 skipped 1000', 'INV-2 held 2500']);
    await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);
    await rig.release(await rig.previewRelease(['INV-2']));

    expect(await rig.paid()).toEqual([2500]);
  });

  test('never raises what the vault has approved, whatever the ledger says', async () => {
    const rig = await startDeclined(TWO);
    await rig.query(
      `UPDATE billonce.bills SET details = replace(details::text, '2500', '9900')::jsonb`,
    );

    await rig.skip(['INV-1']);

    expect(await rig.paid()).toEqual([]);
  });

  test('is refused for a bill of 0.1.0, unless all its invoices are named', async () => {
    const rig = await startDeclined(TWO);
    await rig.forgetAllocations();

    await expect(rig.skip(['INV-1'])).rejects.toMatchObject({
      problems: [expect.stringContaining('Skip them all')],
    });
    await rig.skip(['INV-1', 'INV-2']);

    expect(await rig.bills()).toEqual(['INV-1+INV-2 skipped 3500']);
  });
});

test('a skip follows a failed invoice into the run that has taken it over', async () => {
  const rig = await startInvoicing({ cus_a: SOFT });
  await rig.run([invoice('INV-1', 1000)]);
  await rig.passDays(22);
  await rig.run(TWO, NEXT_RUN);
  await rig.stripe.setBehaviour('cus_a', GOOD);

  const { bills } = await rig.skip(['INV-1']);
  await rig.passDays(2);

  expect(bills.map(({ period }) => period)).toEqual([RUN.period, NEXT_RUN.period]);
  expect(await rig.paid()).toEqual([2500]);
});

test('a rejected row is never released, and skipping it leaves the bill of the same reference', async () => {
  const rig = await startInvoicing({ cus_a: SOFT, cus_b: HARD });
  await rig.run([invoice('PO-1', 1000)], NEXT_RUN);
  await rig.run([
    invoice('PO-1', 1000),
    invoice('B-1', 700, 'cus_b'),
    invoice('B-2', 800, 'cus_b'),
  ]);
  await rig.stripe.setBehaviour('cus_a', GOOD);

  expect(await rig.release(await rig.previewRelease(['PO-1']))).toMatchObject({
    changed: 0,
    bills: [{ remark: expect.stringMatching(/skip PO-1 .* reopen PO-1/) }],
  });
  expect(await rig.skip(['PO-1'])).toMatchObject({ changed: 1, bills: [{ setAside: true }] });
  await rig.passDays(2);

  expect(await rig.paid()).toEqual([1000]);
});

test('a release shows each bill and why it is held, and asks about invoices that were not named', async () => {
  const rig = await startInvoicing({ cus_a: GOOD });
  await payOutside(directStripe(rig), 'cus_a');
  await rig.run([invoice('INV-1', 400), invoice('INV-2', 600)]);

  const preview = await rig.previewRelease(['INV-1']);
  expect(preview).toMatchObject({
    bills: [{ references: ['INV-1', 'INV-2'] }],
    unnamed: ['INV-2'],
  });
  const asked = await rig.cli(['release', RUN.period, 'INV-1', '--wait=0']);
  expect(asked.exitCode).toBe(2);
  expect(asked.stderr).toContain(preview.bills[0].reason);
  const outdated = { ...preview, bills: [{ ...preview.bills[0], reason: 'another' }] };
  await expect(rig.release(outdated)).rejects.toMatchObject({ code: 'stale_preview' });
  expect(await rig.paid()).toEqual([1000]);

  await rig.release(JSON.parse(JSON.stringify(preview)));
  expect(await rig.paid()).toEqual([1000, 1000]);
});
