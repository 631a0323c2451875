import type { VNode } from 'preact';
import { formatMoney } from '../../domain/money.js';
import { plural } from '../../platform/counts.js';
import { WORTH_A_LOOK } from '../../runs/exceptions.js';
import type { Overview } from '../overview.js';
import type { BillToWork } from '../run-summaries.js';
import { STATUS_NAMES, bareAmount, nameOf } from './figures.js';
import { Section, Swatch, Table } from './parts.js';

export const ADVICE: Record<(typeof WORTH_A_LOOK)[number], string> = {
  unknown: 'Stripe has not yet said whether these were paid. Do not collect them in any other way.',
  held: 'Not charged until someone corrects, releases or skips them.',
  pending: 'A fault has kept these from being charged so far. billonce keeps trying.',
  disputed: 'Answer these in the Stripe Dashboard before their deadlines.',
  failed: 'billonce has stopped trying. Collect them in another way, or write them off.',
  needs_customer: 'Ask the customer to save a payment method, or to authenticate the payment.',
  retrying: 'billonce tries these again by itself.',
};

/** Each has its amount, unless it is the whole bill or release 0.1.0 did not keep it. */
function invoicesOf({ details, currency }: BillToWork): string {
  const { invoices = [], references = [] } = details;
  if (invoices.length < 2) return references.join(', ');
  return invoices
    .map(
      ({ reference = 'no reference', amountMinor }) =>
        `${reference} (${bareAmount(amountMinor, currency)})`,
    )
    .join(', ');
}

export function Exceptions({ billsToWork, run }: Overview): VNode {
  const title = 'Exceptions to work';
  if (billsToWork.length === 0) return <Section title={title} note="There are none." />;
  return (
    <Section title={title}>
      {WORTH_A_LOOK.map((status) => {
        const bills = billsToWork.filter((bill) => bill.status === status);
        const count = bills[0]?.outOf;
        if (count === undefined) return null;
        return (
          <div class="group">
            <h3>
              <Swatch tone={status} /> {STATUS_NAMES[status]}: {plural(count, 'bill')}
            </h3>
            <p class="note">{ADVICE[status]}</p>
            <Table
              kind="bills"
              headings={['Customer', 'Invoices', 'Amount', 'Reason']}
              numeric={['Amount']}
              rows={bills.map((bill) => [
                nameOf(bill),
                invoicesOf(bill),
                formatMoney(bill),
                bill.reason ?? '',
              ])}
            />
            {count > bills.length && (
              <p class="note">
                These are the {bills.length} largest. To list them all:{' '}
                <code>
                  billonce report {run.period} --series {run.series} --status {status}
                </code>
              </p>
            )}
          </div>
        );
      })}
    </Section>
  );
}
