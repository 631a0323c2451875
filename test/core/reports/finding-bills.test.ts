import { expect, test } from 'vitest';
import { previewRefund, refund, show, skip } from '../../../core/index.js';
import { FEBRUARY, JANUARY, NO_FUNDS, invoice, startLedger } from './rig.js';

test('show finds bills by all that a customer or Stripe might quote', async () => {
  const ledger = await startLedger([
    { id: 'cus_a', name: 'Álder  Ltd', email: 'Pay@Alder.example' },
    { id: 'cus_b', email: 'b@example.com', paymentMethod: NO_FUNDS },
  ]);
  const { environment } = ledger.installation;
  await ledger.bill([invoice('cus_a', '10.00', 'Rech-Ä1'), invoice('cus_b', '20.00', 'INV-2')], {
    daysAgo: 0,
  });
  await ledger.bill([invoice('cus_a', '11.00', 'INV-3')], { period: FEBRUARY, daysAgo: 0 });
  const [january] = await ledger.stripe.payments();
  const [declined] = await ledger.stripe.declines();
  const outside = await ledger.outside.refunds.create(
    { charge: january.charge, amount: 100 },
    { idempotencyKey: 'outside' },
  );
  await refund(await previewRefund({ period: FEBRUARY }, ['cus_a'], { environment }), {
    environment,
  });
  await skip({ period: JANUARY }, ['cus_b'], {
    reason: 'paid by transfer',
    waitMs: 0,
    environment,
  });
  await ledger.installation.drive({ series: 'monthly', period: JANUARY });
  await ledger.installation.work();
  const own = (await ledger.stripe.refunds()).find(({ id }) => id !== outside.id);
  const found = async (text) =>
    (await show(text, { environment })).items.flatMap(({ invoices }) =>
      invoices.map(({ reference }) => reference),
    );

  for (const text of ['cus_a', 'álder ltd', 'Pay@Alder.example', 'PAY@alder.example']) {
    expect(await found(text), text).toEqual(['Rech-Ä1', 'INV-3']);
  }
  const [{ key }] = (await show('cus_a', { environment })).items;
  for (const text of [' rech-ä1 ', key, january.paymentIntent, january.charge, outside.id]) {
    expect(await found(text), text).toEqual(['Rech-Ä1']);
  }
  expect(await found(own.id)).toEqual(['INV-3']);
  for (const text of ['B@example.com', declined.charge, declined.paymentIntent]) {
    expect(await found(text), text).toEqual(['INV-2']);
  }
  const [unpaid] = (await show('INV-2', { period: JANUARY, environment })).items;
  expect(unpaid.canceledIntents).toEqual([declined.paymentIntent]);
  for (const text of ['INV-9', 'ch_none', 'pi_none', '']) {
    await expect(found(text)).rejects.toMatchObject({ code: 'not_found' });
  }

  await ledger.query(
    `UPDATE billonce.bills SET details = '{"references": ["OLD-1"]}' WHERE key = $1`,
    key,
  );
  expect(await found('OLD-1')).toEqual(['OLD-1']);

  await ledger.stripe.configure({ rejectKeys: true });
  expect(await found('INV-3')).toEqual(['INV-3']);
  await expect(found('álder ltd')).rejects.toThrow('Stripe could not be searched');
});
