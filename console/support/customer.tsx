import type { VNode } from 'preact';
import { formatMoney } from '../../core/domain/money.js';
import { isFinal } from '../../core/domain/statuses.js';
import { type BillStory, formatCount, readCustomer } from '../../core/index.js';
import { WaitingRequests, waitingFor } from '../approvals/waiting-requests.js';
import { Empty, Facts, Form, Heading, Notice, Pager, Time, paging } from '../parts/index.js';
import { customerPath, runPath } from '../paths.js';
import type { View, Visit } from '../route.js';
import { actPath } from '../runs/acts/index.js';
import { ActButtons, actsFor } from '../runs/bills.js';
import { StatusBadge, adviceOnRow, describeBecoming, nameOf, runTitle } from '../runs/parts.js';
import { explain } from '../runs/words.js';
import { storyOf } from './story.js';

const BILLS_PER_PAGE = 12;
const MOST_INVOICES = 50;

export async function customerPage({ params, query, call, url, may }: Visit): Promise<View> {
  const keys = query.has('bill') ? query.getAll('bill') : undefined;
  const options = { ...call, ...paging(query), limit: BILLS_PER_PAGE, keys };
  const history = await readCustomer(params.customer ?? '', options);
  const { customer, email, items, next } = history;
  const title = nameOf(history);
  return {
    title,
    body: (
      <>
        <Heading
          kicker="Customer"
          title={title}
          lead={[email, customer].filter((text) => text && text !== title).join(' · ')}
        />
        <WaitingRequests requests={await waitingFor([customer], call)} />
        {keys && (
          <Notice>
            This is only what your search found.{' '}
            <a href={customerPath(customer)}>See all their bills</a>
          </Notice>
        )}
        {items.length === 0 && (
          <section>
            <Empty title="No bills yet">A bill appears here once its plan is approved.</Empty>
          </section>
        )}
        {items.map((bill) => (
          <Bill bill={bill} mayAct={may('operator')} back={url.pathname + url.search} />
        ))}
        <Pager next={next} />
      </>
    ),
  };
}

function Bill({ bill, mayAct, back }: { bill: BillStory; mayAct: boolean; back: string }): VNode {
  const { key, status, currency, refundedMinor, paymentIntent, dueAt } = bill;
  const acts = mayAct ? actsFor([bill]) : [];
  return (
    <section class="bill">
      <div class="stack">
        <div>
          <p class="kicker">
            <a href={runPath(bill)}>{runTitle(bill)}</a>
          </p>
          <h2 class="actions">
            <span class="figure">{formatMoney(bill)}</span> <StatusBadge status={status} />
          </h2>
          <Standing {...bill} />
        </div>
        <Facts
          facts={[
            [
              'Invoices',
              bill.invoices.some(({ reference }) => reference) && <Invoices {...bill} />,
            ],
            ['Paid', bill.paidAt && <Time at={bill.paidAt} />],
            ['Next try', status === 'retrying' && !bill.closing && dueAt && <Time at={dueAt} />],
            [
              'Refunded',
              refundedMinor > 0 && formatMoney({ amountMinor: refundedMinor, currency }),
            ],
            ['In Stripe', paymentIntent && <code>{paymentIntent}</code>],
          ]}
        />
        {acts.length > 0 && (
          <Form action={actPath(bill, 'skip')} hidden={{ bill: key, back }} class="actions">
            <ActButtons run={bill} acts={acts} />
          </Form>
        )}
      </div>
      <ol class="story">
        {storyOf(bill).map(({ at, text, detail, tone }) => (
          <li data-tone={tone}>
            {text}
            <span class="line note">
              <Time at={at} />
              {detail && ` · ${detail}`}
            </span>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Standing({ status, reason, reasonCode, closing, setAside }: BillStory): VNode {
  return (
    <>
      {reason && <p>{explain(reason, reasonCode)}</p>}
      {closing && !isFinal(status) && <p class="note">{describeBecoming(closing.status)}</p>}
      {setAside && status === 'held' && (
        <p class="note">{adviceOnRow({ status, setAside, reasonCode })}</p>
      )}
      {status === 'unknown' && (
        <p class="note">
          Stripe has not yet said whether it was paid. Do not collect it in another way.
        </p>
      )}
    </>
  );
}

/** A bill of release 0.1.0 kept only its sum, so its invoices have no amounts. */
function Invoices({ invoices, currency, details }: BillStory): VNode {
  const hasAmounts = invoices.length > 1 && details.invoices !== undefined;
  return (
    <>
      {invoices.slice(0, MOST_INVOICES).map(({ reference = 'No number', amountMinor }) => (
        <span class="line">
          {reference}
          {hasAmounts && ` (${formatMoney({ amountMinor, currency })})`}
        </span>
      ))}
      {invoices.length > MOST_INVOICES &&
        `and ${formatCount(invoices.length - MOST_INVOICES)} more`}
    </>
  );
}
