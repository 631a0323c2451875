import { Command } from 'commander';
import { expect, it } from 'vitest';
import { addSourceOptions, sourceFrom } from '../../../scripts/source-options.js';
import { fileOf, read } from './sources.js';

function parse(words: string[], settings = {}) {
  const command = addSourceOptions(new Command().argument('[file]')).parse(words, { from: 'user' });
  return sourceFrom(command.args[0], command.opts(), settings);
}

it('turns flags into options that work after being stored as JSON', async () => {
  const { path } = fileOf('Tenant;Fee;Payment method\nt-1;1.250;Visa');
  const flags = `--customer-column tenant --amount-column fee --payment-method-column none
    --match metadata:tenant_id --currency EUR --number-format decimal-comma --amount-per invoice`;
  const { source, options } = parse([path, ...flags.split(/\s+/)]);
  expect(await read(source, JSON.parse(JSON.stringify(options)))).toMatchObject({
    bills: ['t-1 125000 eur'],
    match: { by: 'metadata', key: 'tenant_id' },
    amountBelongsToInvoice: true,
  });
});

it('takes exactly one source, and a connection only from the settings', () => {
  const url = 'postgres://127.0.0.1/app';
  expect(parse(['-']).source).toEqual({ kind: 'stdin' });
  expect(parse(['--sql', 'q'], { BILLONCE_SOURCE_URL: url }).source).toEqual({
    kind: 'sql',
    url,
    query: 'q',
  });
  expect(() => parse(['--sql', 'q'])).toThrow('BILLONCE_SOURCE_URL');
  expect(() => parse(['a.csv', '--sql', 'q'])).toThrow('not both');
  expect(() => parse([])).toThrow('Name a file');
});
