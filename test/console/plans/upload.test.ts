import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RUN } from '../../support/services.js';
import { startRig } from '../rig.js';
import { press, upload } from './rig.js';

const NO_CURRENCY = 'customer,amount,invoice\ncus_0,10.50,A-1\ncus_1,20.25,A-2\n';

async function startUploading() {
  const rig = await startRig({ customers: 3 });
  const temporary = join(rig.folder, 'temporary');
  await mkdir(temporary);
  vi.stubEnv('TMPDIR', temporary);
  onTestFinished(() => vi.unstubAllEnvs());
  return { ...rig, maker: await rig.as('operator'), kept: () => readdir(temporary) };
}

test('the reader’s questions are a form, whose answers serve only the same columns again', async () => {
  const { maker, kept, as } = await startUploading();
  const asked = await upload(maker, NO_CURRENCY);
  expect(asked.text).toContain('Nothing says which currency');
  expect(asked.text).not.toContain('--');
  expect(await kept()).toHaveLength(1);
  expect((await (await as('admin')).get(asked.path)).status).toBe(404);

  const unanswered = await press(maker, asked, 'Make the plan', { ...RUN, 'typed-0': 'money' });
  expect(unanswered.text).toContain('Answer every question');
  const planned = await press(maker, asked, 'Make the plan', { ...RUN, 'typed-0': 'EUR' });
  expect(planned.text).toContain('To charge 30.75 EUR');
  expect(planned.text).toContain('The run takes under a minute.');
  expect(planned.text).toContain('From invoices.csv, by operator@example.com');
  expect(await kept()).toEqual([]);

  const again = await upload(maker, NO_CURRENCY.replace('10.50', '11.50'));
  expect(again.text).toContain('answers given for this series before');
  expect(again.text).toContain('To charge 31.75 EUR');
  for (const [text, fields] of [
    [NO_CURRENCY.replace('invoice', 'reference')],
    [NO_CURRENCY, { series: 'other' }],
    [NO_CURRENCY, { afresh: 'on' }],
    [NO_CURRENCY, { afresh: 'on' }],
  ]) {
    expect((await upload(maker, text, fields)).text).toContain('Nothing says which currency');
  }
  expect(await kept()).toHaveLength(3);
});

test.each(['Reject', 'Discard'])('answers are shown, and forgotten on %s', async (verb) => {
  const { maker, as } = await startUploading();
  const approver = await as('approver');
  const asked = await upload(maker, NO_CURRENCY);
  const { path } = await press(maker, asked, 'Make the plan', { ...RUN, 'typed-0': 'EUR' });
  const confirmation = await approver.get(`${path}/${verb.toLowerCase()}`);
  const { text } = await approver.get(`${path}/approve`);
  await press(approver, confirmation, verb, { reason: 'It is in dollars' });
  expect((await upload(maker, NO_CURRENCY)).text).toContain('Nothing says which currency');
  expect(text).toContain('the currency is EUR');
  expect((await maker.get(path)).text).not.toContain('once approved');
});

test('bad rows and guards are told in the form’s words, and an override shows on the plan', async () => {
  const { maker, kept } = await startUploading();
  const bad = await upload(
    maker,
    'customer,amount,currency\ncus_0,1.00,usd\ncus_0,2.00,usd\ncus_1,x,usd',
  );
  expect(bad.text).toContain('The file has 2 problems');
  expect(bad.text).toContain('see “Invoice number column”');
  expect((await press(maker, bad, 'Upload another file')).path).toBe('/plans/new');
  expect(await kept()).toEqual([]);

  const fields = { period: '2099-01', 'expect-total': '9.00 USD', currency: 'usd' };
  const early = await upload(maker, NO_CURRENCY.replace('amount', 'owing to us'), fields);
  expect(early.text).toContain('Check “Period”, or tick “Allow a period this far ahead”');
  fields.allowFuturePeriod = 'on';
  const unnamed = await press(maker, early, 'Try again', fields);
  expect(unnamed.text).toContain('name the column with “Amount column”');
  expect((await press(maker, early, 'Try again', fields)).status).toBe(200);
  fields['amount-column'] = 'owing to us';
  const wrong = await press(maker, unnamed, 'Try again', fields);
  expect(wrong.text).toContain('adds up to 30.75 USD, but “Expected total” is 9.00 USD');
  const planned = await press(maker, wrong, 'Try again', { ...fields, 'expect-total': '30.75' });
  expect(planned.text).toContain('lifted a safety check: “Allow a period this far ahead”');
});

test('no field and no file name reaches a file on the server', async () => {
  const { maker, folder, kept } = await startUploading();
  const layout = join(folder, 'layout.json');
  await writeFile(layout, '{"currency": "usd"}');
  const page = await upload(maker, NO_CURRENCY, { layout, path: layout, name: '../../x.csv' });
  expect(page.text).toContain('Nothing says which currency');
  expect(await readdir(join(folder, 'temporary', (await kept())[0]))).toEqual(['rows.csv']);
  expect((await press(maker, page, 'Make the plan', { ...RUN, 'answer-0': layout })).status).toBe(
    422,
  );
  expect((await upload(maker, 'x', { name: 'a.pdf' })).text).toContain('Save the table as .xlsx');
});
