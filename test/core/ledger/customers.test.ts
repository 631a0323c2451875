import { expect, test } from 'vitest';
import { findCustomersByName } from '../../../core/ledger/customers.js';
import { startInstallation } from '../../support/installation.js';
import { billsFor } from '../../support/services.js';

const customers = [
  { id: 'cus_0', name: 'Zoë O’Neill', email: 'accounts@alder.example' },
  { id: 'cus_1', name: 'Birch\u0000 Alder Ltd', email: 'pay@birch.example' },
  { id: 'cus_2', name: 'Alder, who is not billed', email: 'other@alder.example' },
];

async function planned() {
  const installation = await startInstallation({ customers });
  await installation.plan(billsFor(2));
  const search = (text, limit = 10) => findCustomersByName(installation.database, text, limit);
  const find = async (text) => (await search(text)).customers.map(({ customer }) => customer);
  return { ...installation, search, find };
}

test('a billed customer is found by the start of any words of their name or e-mail', async () => {
  const { find, search } = await planned();
  expect(await find('ALD')).toEqual(['cus_1', 'cus_0']);
  expect(await find('neill zoe')).toEqual(['cus_0']);
  expect(await find('Pay@Birch.example')).toEqual(['cus_1']);
  for (const text of ['lder', 'zoe birch', '%', '']) expect(await find(text)).toEqual([]);
  expect(await search('alder', 2)).toMatchObject({ isPartial: false });
  expect(await search('alder', 1)).toMatchObject({ isPartial: true, customers: { length: 1 } });
});

test('a later plan rewrites only the names that have changed', async () => {
  const { find, plan, query } = await planned();
  await query(`UPDATE billonce.customers SET name = 'Old', words = words || '{old}' WHERE id = 'cus_0';
    INSERT INTO billonce.customer_words VALUES ('old', 'cus_0')`);
  const versions = () => query('SELECT xmin::text, name FROM billonce.customers ORDER BY id');
  const before = await versions();
  expect(await find('old')).toEqual(['cus_0']);

  await plan(billsFor(2));
  expect(await versions()).toEqual([expect.objectContaining({ name: 'Zoë O’Neill' }), before[1]]);
  expect(await query(`SELECT FROM billonce.customer_words WHERE word = 'old'`)).toEqual([]);
});
