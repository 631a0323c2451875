import { expect, it } from 'vitest';
import { plan } from '../../../core/index.js';
import { withLayoutLoaded } from '../../../core/plans/options.js';
import { knownLayouts } from '../../../core/sources/known-layouts.js';
import { fileOf } from './sources.js';

const layoutFile = (text: string) => fileOf(text, 'json').path;

it("takes a file, JSON, an object or a known layout's name, and keeps no path", () => {
  const json = '{"unit": "minor"}';
  for (const layout of [layoutFile(`\ufeff${json}`), json, { unit: 'minor' } as const]) {
    expect(withLayoutLoaded({ layout })).toEqual({ layout: { unit: 'minor' } });
  }
  const [name] = knownLayouts().keys();
  expect(withLayoutLoaded({ layout: name })).toEqual({ layout: { extends: name } });
});

it.each([
  ['a mistyped name', 'zero', /no file or layout zero\. The known layouts are/],
  ['a file that is not JSON', layoutFile('customer,amount'), /layout file .* as JSON/],
  ['a mistyped field', layoutFile('{"units": "minor"}'), /Unrecognized key: "units"/],
  ['a mistyped meaning', { values: { status: { x: 'payed' } } }, /values: status: x: .*"paid"/],
  ['a mistyped base', { extends: 'zero' }, /no layout zero to extend/],
])('refuses %s before any service is needed', async (_, layout, cause) => {
  const options = { period: '2020-01', reading: { layout }, environment: {} };
  const error = await plan([], options as never).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'Refusal', code: 'invalid_options' });
  expect([error.message, ...error.problems].join(' ')).toMatch(cause);
});
