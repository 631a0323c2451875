import type { VNode } from 'preact';
import { givesMoneyBack } from '../../core/domain/refund.js';
import type { Money } from '../../core/domain/money.js';
import {
  type ApprovalRequest,
  type RefundPreview,
  type ReleasePreview,
  type Sum,
  describeTiming,
  formatCount,
  plural,
  sumOf,
} from '../../core/index.js';
import { Amount, Amounts, Facts, Notice, Section, Table, Time } from '../parts/index.js';
import { BillTable, Who } from '../plans/parts.js';
import { listOf, runTitle } from '../runs/parts.js';

type Names = Map<string, string>;

const MOST_NAMED = 100;

type Effect = RefundPreview['effects'][number]['kind'];

const EFFECTS: Record<Effect, string> = {
  refund: 'To refund',
  refund_again: 'To refund, after a refund that failed',
  refund_if_paid: 'To refund if the payment on its way arrives',
  stop: 'To stop collecting',
  refunded: 'Left: already refunded',
  disputed: 'Left: disputed',
  unpaid: 'Left: never paid',
};

export function titleOf(request: ApprovalRequest): string {
  if (request.kind === 'ceiling') return `Ceiling for the schedule “${request.series}”`;
  return `${request.kind === 'refund' ? 'Refund' : 'Release'} in ${runTitle(request.preview)}`;
}

/** The money that approval moves, or for a ceiling may move in each period. */
export function totalsOf({ kind, preview }: ApprovalRequest): Sum['totals'] {
  if (kind === 'ceiling') return preview.ceiling;
  if (kind === 'release') return sumOf(preview.sums).totals;
  const refunds = preview.effects.filter(givesMoneyBack);
  return sumOf(refunds.map((money: Money) => ({ ...money, bills: 0 }))).totals;
}

/** A name is a customer, an invoice, `customer:ID` or `ID:INVOICE`. */
function namedIn({ customers }: RefundPreview): { customer?: string; invoice?: string }[] {
  return (customers === 'all' ? [] : customers.slice(0, MOST_NAMED)).map((name) => {
    const [, customer, invoice] = /^(?:customer:)?(cus_\w+)(?::(.*))?$/s.exec(name) ?? [];
    return customer ? { customer, invoice } : { invoice: name };
  });
}

export function customersIn({ kind, preview }: ApprovalRequest): string[] {
  if (kind === 'ceiling') return [];
  const mentions = kind === 'release' ? preview.bills : [...namedIn(preview), ...preview.earlier];
  return mentions.flatMap(({ customer }) => customer ?? []);
}

export function Terms({ request, names }: { request: ApprovalRequest; names: Names }): VNode {
  const { kind, preview } = request;
  if (kind === 'release') return <Release preview={preview} names={names} />;
  if (kind === 'refund') return <Refund preview={preview} names={names} />;
  const { timing, source, ceiling } = preview;
  return (
    <Section
      title="The schedule"
      note="Once approved, it charges each period up to the ceiling without asking anyone."
    >
      <Facts
        facts={[
          ['Bills', describeTiming(timing)],
          ['From', source.kind === 'file' ? source.path : <code>{source.query}</code>],
          ['Ceiling', <Amounts totals={ceiling} />],
        ]}
      />
    </Section>
  );
}

function Release({ preview, names }: { preview: ReleasePreview; names: Names }): VNode {
  const { bills, sums, unnamed } = preview;
  const count = sumOf(sums).bills;
  const first = count > bills.length ? ` These are the first ${bills.length}.` : '';
  return (
    <Section
      title={`${plural(count, 'held bill')} to charge`}
      note={`Approval charges each in spite of why it was held.${first}`}
    >
      {unnamed.length > 0 && (
        <Notice tone="warning">
          These invoices share a bill with one that was named, and are charged too:{' '}
          {listOf(unnamed)}.
        </Notice>
      )}
      <BillTable
        label="Held bills"
        bills={bills.map((bill) => ({ ...bill, name: names.get(bill.customer) }))}
      />
    </Section>
  );
}

/** Unlike the undo of a whole period, a refund by name outlasts a corrected file. */
export function LastingRefund({ customers, amountMinor }: RefundPreview): VNode | null {
  if (customers === 'all' || amountMinor !== undefined) return null;
  return (
    <Notice tone="warning">
      <b>No later file charges these invoices again</b>, unless they are reopened. To correct an
      amount, refund only a part, or upload the file with “Adjust paid invoices”.
    </Notice>
  );
}

function Refund({ preview, names }: { preview: RefundPreview; names: Names }): VNode {
  const { customers, effects, earlier, paidElsewhere } = preview;
  const who = (customer: string): VNode => <Who customer={customer} name={names.get(customer)} />;
  return (
    <>
      {customers === 'all' && (
        <Notice tone="bad">
          This undoes the whole period. The run is cancelled, and all that it has collected is
          refunded.
        </Notice>
      )}
      <LastingRefund {...preview} />
      {paidElsewhere.map((paid) => (
        <Notice tone="warning">
          The run of {runTitle(paid)} collected <Amount {...paid} /> for{' '}
          {paid.reference ?? paid.customer}. This does not refund that.
        </Notice>
      ))}
      <Section title="What it does" note="A refund cannot be undone.">
        <Table
          label="Effects"
          items={effects}
          columns={[
            { heading: 'Outcome', cell: ({ kind }) => EFFECTS[kind] },
            { heading: 'Bills', numeric: true, cell: ({ count }) => formatCount(count) },
            { heading: 'Amount', numeric: true, cell: (money) => <Amount {...money} /> },
          ]}
        />
      </Section>
      {customers !== 'all' && (
        <Section
          title="For whom"
          note={
            customers.length > MOST_NAMED
              ? `The first ${MOST_NAMED} of ${formatCount(customers.length)}.`
              : undefined
          }
        >
          <ul class="remarks">
            {namedIn(preview).map(({ customer, invoice }) => (
              <li>
                {customer && who(customer)} {invoice && `invoice ${invoice}`}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {earlier.length > 0 && (
        <Section title="Earlier refunds of these payments">
          <Table
            label="Earlier refunds"
            items={earlier.slice(0, MOST_NAMED)}
            columns={[
              { heading: 'Customer', cell: ({ customer }) => who(customer) },
              { heading: 'When', cell: ({ createdAtMs }) => <Time at={new Date(createdAtMs)} /> },
              {
                heading: 'Made',
                cell: ({ key }) => (key === null ? 'Outside billonce' : 'By billonce'),
              },
              { heading: 'Amount', numeric: true, cell: (money) => <Amount {...money} /> },
            ]}
          />
        </Section>
      )}
    </>
  );
}
