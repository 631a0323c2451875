import type { ComponentChildren } from 'preact';
import type { RunName } from '../../../core/domain/run.js';
import { type CallOptions, Refusal, type SelectedBill, link, plural } from '../../../core/index.js';
import { Notice, Table, Time } from '../../parts/index.js';
import { formatTotal } from '../figures.js';
import { BILL_COLUMNS, CustomerLink, RunHeading } from '../parts.js';
import { withoutJargon } from '../words.js';
import type { Act } from './act.js';

export const linkAct: Act = {
  label: 'Get a payment link',
  suits: ({ status }) => status === 'retrying' || status === 'needs_customer',
  propose({ run, bills }) {
    const customers = [...new Map(bills.map((bill) => [bill.customer, bill])).values()];
    const links = plural(customers.length, 'payment link');
    return Promise.resolve({
      title: `Make ${links}`,
      body: (
        <>
          <p>
            At the link, the customer saves a new payment method with Stripe. billonce then tries to
            charge <b>{formatTotal(bills)}</b>, and any other open bill of theirs. You send the link
            yourself.
          </p>
          <Table label="Bills to be paid" columns={BILL_COLUMNS} items={bills} />
        </>
      ),
      button: `Make ${links}`,
      terms: formatTotal(bills),
      // A link is a credential, so it is shown once and kept nowhere.
      async perform(options) {
        const sections = [];
        for (const named of customers) {
          sections.push(
            <section class="stack confirmation">
              <p>
                <CustomerLink of={named} />
              </p>
              {await linkFor(run, named, options)}
            </section>,
          );
        }
        return {
          title: 'Payment links',
          body: (
            <>
              <RunHeading run={run} title="Payment links" />
              <p>Copy each now, and send it only to that customer. It is not shown again.</p>
              {sections}
            </>
          ),
        };
      },
    });
  },
};

async function linkFor(
  run: RunName,
  { customer }: SelectedBill,
  options: CallOptions,
): Promise<ComponentChildren> {
  try {
    const { url, expiresAt, recoverable, bills } = await link(run, `customer:${customer}`, options);
    return (
      <>
        <code class="secret">{url}</code>
        <p class="note">
          For {formatTotal(bills)}. It works until <Time at={expiresAt} />.
          {!recoverable && ' That is soon, since Stripe has no e-mail address for this customer.'}
        </p>
      </>
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return (
      <Notice tone="warning">{withoutJargon([error.message, ...error.problems].join(' '))}</Notice>
    );
  }
}
