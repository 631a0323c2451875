import { SKIP_TARGETS } from '../../../core/domain/option-values.js';
import { plural, previewSkip, skip } from '../../../core/index.js';
import { isFinal } from '../../../core/domain/statuses.js';
import { Notice, Table } from '../../parts/index.js';
import { formatTotal } from '../figures.js';
import { BILL_COLUMNS } from '../parts.js';
import type { Act } from './act.js';

export const skipAct: Act = {
  label: 'Skip',
  suits: ({ status }) => !isFinal(status) || status === 'failed' || status === 'cancelled',
  async propose({ run, names }, { call }) {
    const targets = SKIP_TARGETS.filter((only) => names[only].length > 0);
    const previews = await Promise.all(
      targets.map((only) => previewSkip(run, names[only], { ...call, only })),
    );
    const bills = previews.flat().map((bill) => ({ ...bill, ...bill.skipped }));
    if (bills.length === 0) return undefined;
    const inFlight = bills.filter(({ status }) => status === 'processing' || status === 'unknown');
    return {
      title: `Skip ${plural(bills.length, 'bill')}`,
      body: (
        <>
          <p>
            billonce stops collecting <b>{formatTotal(bills)}</b>, even if a later file lists it.
            Use this for what was paid in another way, or is waived.
          </p>
          {inFlight.length > 0 && (
            <Notice tone="warning">
              A payment of {formatTotal(inFlight)} is already on its way. The skip holds only if
              that fails.
            </Notice>
          )}
          <Table label="Bills to skip" columns={BILL_COLUMNS} items={bills} />
        </>
      ),
      button: `Skip ${formatTotal(bills)}`,
      danger: true,
      reason: 'required',
      terms: [bills.map(({ key, skipped }) => [key, skipped]), inFlight.length],
      async perform({ reason = '', ...options }) {
        const results = [];
        for (const only of targets) {
          results.push(await skip(run, names[only], { ...options, reason, only, waitMs: 0 }));
        }
        const changed = results.reduce((sum, result) => sum + result.changed, 0);
        const message = `billonce has stopped collecting ${plural(changed, 'bill')}.`;
        if (results.some(({ unfinished }) => unfinished.vaultError)) {
          return {
            tone: 'warning',
            message: `${message} Its vault could not be told: ask whoever runs billonce to repeat the skip.`,
          };
        }
        const mayBePaid = inFlight.length > 0 || changed < bills.length;
        return mayBePaid
          ? {
              tone: 'warning',
              message: `${message} A payment that was on its way may still go through.`,
            }
          : { message };
      },
    };
  },
};
