import { needsApprover } from '../../../core/domain/roles.js';
import { plural, previewRelease, release, selectBills } from '../../../core/index.js';
import { Notice, Table } from '../../parts/index.js';
import { formatTotal } from '../figures.js';
import { BILL_COLUMNS, listOf } from '../parts.js';
import { type Act, requested } from './act.js';

export const releaseAct: Act = {
  label: 'Release',
  suits: ({ status, setAside }) => status === 'held' && !setAside,
  isForWholeRuns: true,
  async propose({ run, customers }, visit) {
    const preview = await previewRelease(run, customers, visit.call);
    const { sums, unnamed } = preview;
    if (sums.length === 0) return undefined;
    const count = sums.reduce((sum, { bills }) => sum + bills, 0);
    const { bills } = await selectBills(
      run,
      preview.bills.map(({ key }) => key),
      visit.call,
    );
    const isRequest = needsApprover(visit);
    return {
      title: `Release ${plural(count, 'held bill')}`,
      body: (
        <>
          <p>
            This charges <b>{formatTotal(sums)}</b>
            {isRequest && ', once an approver agrees'}. Read why each bill was held, and be sure
            that it is owed.
          </p>
          {unnamed.length > 0 && (
            <Notice tone="warning">These invoices are charged too: {listOf(unnamed)}.</Notice>
          )}
          <Table label="Bills to release" columns={BILL_COLUMNS} items={bills} />
          {count > bills.length && <p class="note">These are the first {bills.length}.</p>}
        </>
      ),
      button: `${isRequest ? 'Ask to charge' : 'Charge'} ${formatTotal(sums)}`,
      reason: 'optional',
      terms: [preview, isRequest],
      async perform(options) {
        const { changed, request } = await release(preview, { ...options, waitMs: 0 });
        return request ? requested(request) : { message: `Released ${plural(changed, 'bill')}.` };
      },
    };
  },
};
