import { plural, previewRetry, retry } from '../../../core/index.js';
import { Notice, Table } from '../../parts/index.js';
import { formatTotal } from '../figures.js';
import { BILL_COLUMNS } from '../parts.js';
import type { Act } from './act.js';

export const retryAct: Act = {
  label: 'Retry',
  suits: ({ status }) => status === 'retrying' || status === 'needs_customer',
  isForWholeRuns: true,
  async propose({ run, customers, bills }, { call }) {
    const sums = await previewRetry(run, customers, call);
    if (sums.length === 0) return undefined;
    const count = sums.reduce((sum, { bills }) => sum + bills, 0);
    const barred = bills.filter(({ methodBarred }) => methodBarred).length;
    return {
      title: `Retry ${plural(count, 'bill')}`,
      body: (
        <>
          <p>
            This tries now to charge <b>{formatTotal(sums)}</b>.
          </p>
          {barred > 0 && (
            <Notice tone="warning">
              For {plural(barred, 'bill')}, the method that was declined is never tried again. Only
              a new one can be charged.
            </Notice>
          )}
          {bills.length > 0 && (
            <Table label="Bills to retry" columns={BILL_COLUMNS} items={bills} />
          )}
        </>
      ),
      button: `Retry ${formatTotal(sums)}`,
      reason: 'optional',
      terms: sums,
      async perform(options) {
        const { changed, state } = await retry(run, customers, { ...options, waitMs: 0 });
        const when = state === 'active' ? 'in a moment' : 'when the run goes on';
        return { message: `${plural(changed, 'bill')} will be tried ${when}.` };
      },
    };
  },
};
