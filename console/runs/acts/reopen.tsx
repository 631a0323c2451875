import { reopen } from '../../../core/index.js';
import { Table } from '../../parts/index.js';
import { planPath } from '../../paths.js';
import { inBackground } from '../../background.js';
import { BILL_COLUMNS, isHeldAsKnown } from '../parts.js';
import type { Act } from './act.js';

export const reopenAct: Act = {
  label: 'Reopen',
  suits: (bill) => bill.status === 'refunded' || bill.status === 'skipped' || isHeldAsKnown(bill),
  propose({ run: { series, period }, bills }, visit) {
    const names = bills.flatMap(({ references, customer }) =>
      references.length > 0 ? references : customer,
    );
    const [first, second] = new Set(bills.map(({ customer }) => customer));
    const customer = second === undefined ? first : undefined;
    return Promise.resolve({
      title: 'Reopen these invoices',
      body: (
        <>
          <p>
            This makes a plan to collect them anew, each at the amount at which it was last held or
            billed. Nothing is charged until that plan is approved.
          </p>
          <Table label="Bills to reopen" columns={BILL_COLUMNS} items={bills} />
        </>
      ),
      button: 'Make the plan',
      terms: names,
      perform: () =>
        inBackground(visit, 'Making the plan', async () => {
          const { id } = await reopen(names, { ...visit.call, series, period, customer });
          return { redirect: planPath(id) };
        }),
    });
  },
};
