import type { VNode } from 'preact';
import { givesMoneyBack } from '../../../core/domain/refund.js';
import { needsApprover } from '../../../core/domain/roles.js';
import { type RefundPreview, plural, previewRefund, refund } from '../../../core/index.js';
import { LastingRefund } from '../../approvals/request-terms.js';
import { WaitingRequests, waitingFor } from '../../approvals/waiting-requests.js';
import { Field, Notice, Table } from '../../parts/index.js';
import { formatTotal } from '../figures.js';
import { AMOUNT_COLUMN, BILL_COLUMNS, runTitle } from '../parts.js';
import { type Act, requested } from './act.js';

type Effect = RefundPreview['effects'][number];

const EFFECTS: Record<Effect['kind'], string> = {
  refund: 'Given back',
  refund_again: 'Given back, after an earlier refund failed',
  refund_if_paid: 'Given back if the payment on its way succeeds',
  stop: 'No longer collected',
  refunded: 'Already refunded',
  disputed: 'Disputed, and left alone',
  unpaid: 'Never paid',
};

export const refundAct: Act = {
  label: 'Refund',
  suits: ({ status }) => status === 'paid' || status === 'processing',
  isForWholeRuns: true,
  async propose({ run, customers, bills, nextPart }, visit) {
    const { form, call } = visit;
    const amount = form.get('revised')?.trim() || form.get('amount')?.trim() || undefined;
    // The number stays with the form, so that two people who fill it in at once make one refund.
    const part = amount === undefined ? undefined : Number(form.get('part') ?? nextPart);
    const preview = await previewRefund(run, customers, { ...call, amount, part });
    const given = preview.effects.filter(givesMoneyBack);
    if (given.length === 0) return undefined;
    const [only] = bills.length === 1 ? bills : [];
    const isRequest = needsApprover(visit);
    const what = amount
      ? 'a part of a payment'
      : plural(
          given.reduce((sum, { count }) => sum + count, 0),
          'payment',
        );
    return {
      title: `Refund ${customers === 'all' ? 'the whole run' : what}`,
      body: (
        <>
          <p>
            This gives back <b>{formatTotal(given)}</b>
            {isRequest && ', once an approver agrees'}. A refund cannot be undone.
            {customers === 'all' &&
              ' The run is cancelled, and any payment that arrives meanwhile is refunded too.'}
          </p>
          <WaitingRequests
            requests={await waitingFor(
              bills.map(({ customer }) => customer),
              call,
            )}
          />
          <LastingRefund {...preview} />
          <Cautions {...preview} />
          {preview.effects.length > 1 && (
            <Table<Effect>
              label="What the refund does"
              items={preview.effects}
              columns={[
                { heading: 'Outcome', cell: ({ kind }) => EFFECTS[kind] },
                { heading: 'Bills', numeric: true, cell: ({ count }) => count },
                AMOUNT_COLUMN,
              ]}
            />
          )}
          {bills.length > 0 && (
            <Table label="Bills to refund" columns={BILL_COLUMNS} items={bills} />
          )}
        </>
      ),
      button: `${isRequest ? 'Ask to refund' : 'Refund'} ${formatTotal(given)}`,
      danger: true,
      reason: 'optional',
      terms: [
        preview.effects.map((effect) => JSON.stringify(effect)).sort(),
        preview.earlier.map(({ id }) => id),
        isRequest,
      ],
      hidden: { amount, part: String(part ?? nextPart) },
      revision: only && (
        <div class="fields">
          <Field
            label={`Or refund ${amount ? 'another amount' : 'only a part'}, in ${only.currency.toUpperCase()}`}
            name="revised"
          />
          <button name="review" value="yes">
            Review that amount…
          </button>
        </div>
      ),
      async perform(options) {
        const { request } = await refund(preview, options);
        return request
          ? requested(request)
          : { message: `${formatTotal(given)} is being refunded.` };
      },
    };
  },
};

function Cautions({ earlier, paidElsewhere }: RefundPreview): VNode {
  return (
    <>
      {earlier.length > 0 && (
        <Notice tone="warning">
          <b>{formatTotal(earlier)} has already been refunded.</b> This is in addition to that.
        </Notice>
      )}
      {paidElsewhere.map((payment) => (
        <Notice tone="warning">
          {formatTotal([payment])} for {payment.reference ?? 'the same debt'} was paid in{' '}
          {runTitle(payment)}, and can be refunded only there.
        </Notice>
      ))}
    </>
  );
}
