import * as billonce from '../../core/index.js';
import { Office } from '../business/office.js';
import { DEBIT, DECEMBER, GOOD, NOVEMBER, NO_FUNDS, invoice } from '../business/rig.js';

export const CUSTOMERS = [GOOD, GOOD, GOOD, NO_FUNDS, DEBIT, null].map((paymentMethod, index) => ({
  id: `cus_${index}`,
  email: `cus_${index}@example.com`,
  paymentMethod,
}));

const issued = (customer, amount, reference) =>
  invoice(customer, amount, reference, { issue_date: '2026-11-01' });

/** Each of these ends paid, netted, refunded or skipped. */
export const SETTLED = [
  issued('cus_0', 10, 'A-1'),
  issued('cus_0', 20, 'A-2'),
  issued('cus_1', 30, 'B-1'),
  issued('cus_1', -5, 'B-CREDIT'),
  issued('cus_2', 40, 'C-1'),
  issued('cus_4', 60, 'E-1'),
  issued('cus_5', 70, 'F-1'),
];

/** Two months in which most kinds of record are made. The clock starts on the first of November. */
export async function useForTwoMonths({ environment, work, passDays, clock, catchUp }) {
  const [office, call] = [new Office(environment), { environment, actor: 'finance' }];
  await billonce.setSeries({ ...call, largeAmountFactor: 8 });
  await billonce.setAccounts('hledger', { ...call, accounts: { fees: 'expenses:card fees' } });
  await office.approve([...SETTLED, issued('cus_3', 50, 'D-1')], NOVEMBER);
  await work();
  await office.skip(NOVEMBER, ['F-1']);
  await office.refund(NOVEMBER, ['A-2']);
  await passDays(7);
  await clock.moveTo('2026-12-01T09:00:00Z');
  await catchUp();
  const december = [issued('cus_2', 41, 'C-2'), issued('cus_3', 50, 'D-1')];
  await office.approve([...december, issued('cus_gone', 9, 'G-1')], DECEMBER);
  await work();
  await billonce.books({ environment, from: '2026-11-01', to: '2026-11-30' });
  await billonce.addUser('approver@example.com', { environment, role: 'approver' });
  await billonce.addUser('viewer@example.com', { environment, role: 'viewer' });
}

/** What a user reads back, without the wording, which may change. */
export async function readBack({ environment }) {
  const [office, call] = [new Office(environment), { environment }];
  const rowsOf = async (run) => (await office.report(run)).map((row) => without('reason', row));
  const dates = { from: '2026-11-01', to: '2026-11-30', refresh: false };
  const read = {
    invoices: [await rowsOf(NOVEMBER), await rowsOf(DECEMBER)],
    timeline: (await office.show('cus_3')).map(({ timeline }) => timeline.map(({ kind }) => kind)),
    books: (await billonce.books({ ...call, ...dates })).totals,
    accounts: await billonce.showAccounts('hledger', call),
    series: await billonce.showSeries(call),
    users: (await billonce.listUsers(call)).items,
    audit: (await billonce.auditTrail(call)).items,
  };
  return JSON.parse(JSON.stringify(read));
}

function without(field, row) {
  return Object.fromEntries(Object.entries(row).filter(([name]) => name !== field));
}
