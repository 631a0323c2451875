import { expect, test } from 'vitest';
import * as billonce from '../../../core/index.js';
import { RUN } from '../../support/services.js';
import { invoice, startInvoicing } from '../collection/invoice-rig.js';
import { DEBIT, GOOD, SOFT } from '../collection/rig.js';

const THREE = [invoice('INV-1', 1000), invoice('INV-2', 1000), invoice('INV-3', 2500)];

async function startBilled(rows, method = GOOD) {
  const rig = await startInvoicing({ cus_a: method });
  await rig.run(rows);
  return rig;
}

test('an invoice gets back its own share, once, and is not billed again', async () => {
  const rig = await startBilled(THREE);

  const preview = await rig.refund(['INV-2']);
  await rig.refund(['INV-2']);
  expect(await rig.refunded()).toEqual([1000]);
  await rig.refund(['INV-1', 'INV-2']);
  await rig.run(THREE);

  expect(preview.effects).toMatchObject([{ kind: 'refund', count: 1, amountMinor: 1000 }]);
  expect(await rig.refunded()).toEqual([1000, 1000]);
  expect(await rig.paid()).toEqual([4500]);
  const given = { environment: rig.environment };
  expect((await billonce.waitForRefunds(preview, given)).counts).toEqual({ succeeded: 1 });
  expect((await billonce.refundStatus(RUN, ['INV-3'], given)).counts).toEqual({});
});

test('never more than is left of the invoice, or of a payment that a credit lowered', async () => {
  const rig = await startBilled([...THREE, invoice('CN-1', -1500)]);

  await expect(rig.refund(['CN-1'])).rejects.toThrow('credit note');
  await expect(rig.refund(['INV-1'], { amount: '10.01' })).rejects.toThrow('left of this invoice');
  await rig.refund(['INV-1'], { amount: '3' });
  await expect(rig.refund(['INV-2'], { amount: '3' })).rejects.toThrow('--part 2');
  await rig.refund(['INV-1']);
  expect(await rig.refunded()).toEqual([300, 700]);
  await rig.refund(['INV-3']);
  await rig.refund(['INV-2']);

  expect(await rig.refunded()).toEqual([300, 700, 2000]);
});

test('an equal refund that named no invoice may have been this one', async () => {
  const rig = await startBilled(THREE);
  await rig.refund(['cus_a'], { amount: '10' });
  const [{ id }] = await rig.stripe.refunds();

  await expect(rig.refund(['INV-1'])).rejects.toThrow(`--in-addition-to ${id}`);
  await rig.refund(['INV-1'], { inAdditionTo: [id] });

  expect(await rig.refunded()).toEqual([1000, 1000]);
});

test('an amount needs the invoice where the customer has paid twice', async () => {
  const rig = await startBilled([THREE[0]]);
  await rig.run([THREE[0], THREE[2]]);

  await expect(rig.refund(['cus_a'], { amount: '5' })).rejects.toThrow('Name an invoice');
  await rig.refund(['INV-3'], { amount: '15' });
  await rig.refund(['INV-1']);

  expect(await rig.bills()).toEqual(['INV-1 refunded 1000', 'INV-3 paid 2500']);
  expect(await rig.refunded()).toEqual([1000, 1500]);
});

test('an adjusted invoice has each of its payments refunded', async () => {
  const rig = await startBilled(THREE);
  const raised = [invoice('INV-1', 1400), ...THREE.slice(1)];
  await rig.run(raised, { ...RUN, adjust: true });
  expect(await rig.paid()).toEqual([400, 4500]);

  await rig.refund(['INV-1']);

  expect(await rig.refunded()).toEqual([400, 1000]);
});

test("an unpaid invoice is skipped, and the others' payment is not refunded for it", async () => {
  const rig = await startBilled(THREE, SOFT);
  await rig.stripe.setBehaviour('cus_a', GOOD);

  await rig.refund(['INV-1']);
  await rig.refund(['INV-1']);
  expect([await rig.paid(), await rig.refunded()]).toEqual([[3500], []]);
  // It now has the place on the bill that the skipped invoice had.
  await rig.refund(['INV-2']);

  expect(await rig.refunded()).toEqual([1000]);
});

test('an invoice on a debit in flight is refunded once the debit succeeds', async () => {
  const rig = await startBilled(THREE, DEBIT);

  await rig.refund(['INV-3']);
  await rig.passDays(7);

  expect([await rig.paid(), await rig.refunded()]).toEqual([[4500], [2500]]);
});

test('one invoice of a bill of 0.1.0 needs an amount', async () => {
  const rig = await startBilled(THREE);
  await rig.forgetAllocations();

  await expect(rig.refund(['INV-1'])).rejects.toThrow('--amount');
  await rig.refund(['INV-1'], { amount: '10' });

  expect(await rig.refunded()).toEqual([1000]);
});

test('after an undo the right file is billed under the same name, but for what was refunded by name', async () => {
  const rig = await startInvoicing({ cus_a: GOOD, cus_b: GOOD });
  const named = invoice('B-1', 700, 'cus_b');
  await rig.run([invoice('INV-1', 9000), named]);

  await rig.refund(['B-1']);
  await rig.refund('all');
  await rig.run([invoice('INV-1', 900), named]);
  await rig.refund(['cus_a'], { amount: '1' });

  expect(await rig.paid()).toEqual([700, 900, 9000]);
  expect(await rig.refunded()).toEqual([100, 700, 9000]);
});
