import type { ComponentChildren, VNode } from 'preact';
import { periodName } from '../../core/domain/period.js';
import {
  type Movement,
  type PlanState,
  type PlanSummary,
  type StuckBills,
  type Sum,
  describeIgnored,
  describeRunTime,
  formatCount,
  plural,
  sumOf,
} from '../../core/index.js';
import { Amount, Amounts, Notice, Section, Table } from '../parts/index.js';
import { planPath } from '../paths.js';
import { CAUSES } from './causes.js';
import { inFormWords, labelOf } from './options.js';
import { BillTable, Who, fateOf, moneyText } from './parts.js';

const EXAMPLES_SHOWN = 10;
const PERCENT = new Intl.NumberFormat('en', {
  style: 'percent',
  signDisplay: 'exceptZero',
  maximumFractionDigits: 1,
});

interface Props {
  summary: PlanSummary;
  names: Map<string, string>;
}

/** A label is the customer's id wherever the file gave ids. */
export function customersIn(summary: PlanSummary): string[] {
  const { cannotCharge, notCharged, expiredCards, corrections, sinceLastPeriod } = summary;
  const movers = sinceLastPeriod?.currencies.flatMap((total) => total.movers) ?? [];
  return [
    ...[...cannotCharge, ...notCharged, expiredCards].flatMap(({ examples }) =>
      examples.slice(0, EXAMPLES_SHOWN).map(({ customer }) => customer),
    ),
    ...[...corrections, ...movers].map(({ label }) => label),
  ];
}

export function Summary({
  search,
  state,
  ...props
}: Props & { search: VNode; state: PlanState }): VNode {
  const { remarks, cannotCharge, notCharged, toCharge, runTimes } = props.summary;
  return (
    <>
      <Warnings {...props} />
      <Cards {...props} state={state} />
      {state === 'waiting' && toCharge.bills > 0 && (
        <p class="note">
          {describeRunTime(runTimes, 'Approved on the command line with --batched').join(' ')}
        </p>
      )}
      {search}
      <Causes
        {...props}
        title="Held or waiting"
        note="Approving the plan does not charge these now."
        groups={cannotCharge}
      />
      <Breakdown {...props} />
      <Change {...props} />
      <Corrections {...props} />
      <Causes
        {...props}
        title="Not charged"
        note="Approving the plan does not charge these."
        groups={notCharged}
      />
      <ExpiredCards {...props} />
      <Section title="How the file was read">
        <ul class="remarks">
          {[...remarks.notes, ...describeIgnored(remarks.ignored)].map((note) => (
            <li>
              {inFormWords(note)}
              {/ --[a-z]/.test(` ${note}`) && ' That setting is on the form for a new plan.'}
            </li>
          ))}
        </ul>
      </Section>
    </>
  );
}

/** What an approver must not miss. The confirmation repeats it. */
export function Warnings({ summary }: Pick<Props, 'summary'>): VNode {
  const { remarks, paused, unlisted, inOtherRuns, droppedRefunds, rebilled } = summary;
  const { currency, unit } = remarks.told ?? {};
  const told = [
    currency && `the currency is ${currency.toUpperCase()}`,
    unit && `4999 means ${unit === 'major' ? '4,999.00' : '49.99'}`,
  ].filter(Boolean);
  const about = (sum: Sum, noun: string, text: string): ComponentChildren =>
    sum.bills > 0 && (
      <Notice tone="warning">
        {text}: {plural(sum.bills, noun)}, {moneyText(sum)}.
      </Notice>
    );
  return (
    <>
      {remarks.overrides.map((flag) => (
        <Notice tone="warning">Its maker lifted a safety check: “{labelOf(flag)}”.</Notice>
      ))}
      {about(rebilled, 'bill', 'This charges again for invoices that were refunded')}
      {told.length > 0 && (
        <Notice>The file was read with the answer that {told.join(', and that ')}.</Notice>
      )}
      {paused && (
        <Notice tone="warning">The run is paused. Nothing is charged until it is resumed.</Notice>
      )}
      {about(
        unlisted,
        'bill',
        'Not in this file, but still collected from this period’s earlier plans',
      )}
      {about(inOtherRuns, 'bill', 'Other runs are still collecting from these customers')}
      {about(
        droppedRefunds,
        'refund',
        'Approval drops the refunds of payments that are on their way',
      )}
    </>
  );
}

function Card({
  title,
  totals,
  note,
}: {
  title: string;
  totals: Sum['totals'];
  note: string;
}): VNode {
  return (
    <section aria-label={title}>
      <h2 class="kicker">{title}</h2>
      <p class="figure">
        <Amounts totals={totals} />
      </p>
      <p class="note">{note}</p>
    </section>
  );
}

function Cards({
  summary: { toCharge, toRefund, inAll, breakdown },
  state,
}: Props & { state: PlanState }): VNode {
  const wasApproved = state === 'approved' || state === 'undone';
  const when =
    state === 'waiting' ? 'once approved' : wasApproved ? 'as approved' : 'had it been approved';
  const held = sumOf(breakdown.filter((part) => fateOf(part) === 'Held'));
  return (
    <div class="cards">
      <Card
        title={state === 'rejected' || state === 'superseded' ? 'Would have charged' : 'To charge'}
        {...toCharge}
        note={`${plural(toCharge.bills, 'bill')}, ${when}`}
      />
      {inAll.bills > toCharge.bills && (
        <Card
          title="At most"
          {...inAll}
          note={`${plural(inAll.bills, 'bill')}, with earlier ones and those that wait for the customer`}
        />
      )}
      {toRefund.bills > 0 && (
        <Card title="To refund" {...toRefund} note={plural(toRefund.bills, 'payment')} />
      )}
      <Card
        title="Held"
        {...held}
        note={
          held.bills > 0
            ? `${plural(held.bills, 'bill')}, until someone decides`
            : 'No bill is in doubt'
        }
      />
    </div>
  );
}

function Breakdown({ summary }: Props): VNode | null {
  // Debts and credits that are left do not add up, and are listed under their causes.
  const parts = summary.breakdown.filter(({ effect }) => effect !== 'left');
  const rows = [...new Set(parts.map(fateOf))]
    .sort((a, b) => Number(b.startsWith('To ')) - Number(a.startsWith('To ')))
    .map((fate) => ({ fate, ...sumOf(parts.filter((part) => fateOf(part) === fate)) }));
  if (rows.length === 0) return null;
  return (
    <Section title="All its bills">
      <Table
        label="Bills, by what becomes of them"
        items={rows}
        columns={[
          { heading: 'Outcome', cell: ({ fate }) => fate },
          { heading: 'Bills', numeric: true, cell: ({ bills }) => formatCount(bills) },
          { heading: 'Amount', numeric: true, cell: (sum) => <Amounts {...sum} /> },
        ]}
      />
    </Section>
  );
}

function changeOf({ beforeMinor, afterMinor }: Movement): string {
  return beforeMinor === 0 ? 'From nothing' : PERCENT.format(afterMinor / beforeMinor - 1);
}

function Change({ summary: { period, sinceLastPeriod: since }, names }: Props): VNode {
  if (since === null) {
    return (
      <Section
        title="Change from last period"
        note="This series has no earlier period to compare with."
      />
    );
  }
  const rows = since.currencies.flatMap((total) => [
    { ...total, who: <b>All in {total.currency.toUpperCase()}</b> },
    ...total.movers.map((mover) => ({
      ...mover,
      who: <Who customer={mover.label} name={names.get(mover.label)} />,
    })),
  ]);
  return (
    <Section
      title="Change from last period"
      note="What each period is owed, and the customers who moved most. Cancelled, skipped and wholly refunded bills are left out, and of held bills only this plan’s count."
    >
      <Table
        label="Totals of both periods"
        items={rows}
        columns={[
          { heading: 'Customer', cell: ({ who }) => who },
          {
            heading: periodName(since.period),
            numeric: true,
            cell: ({ currency, beforeMinor }) => (
              <Amount currency={currency} amountMinor={beforeMinor} />
            ),
          },
          {
            heading: periodName(period),
            numeric: true,
            cell: ({ currency, afterMinor }) => (
              <Amount currency={currency} amountMinor={afterMinor} />
            ),
          },
          { heading: 'Change', numeric: true, cell: changeOf },
        ]}
      />
    </Section>
  );
}

function Corrections({ summary: { corrections }, names }: Props): VNode | null {
  if (corrections.length === 0) return null;
  return (
    <Section title="The largest corrections" note="Unpaid bills whose amount this plan changes.">
      <Table
        label="Corrections"
        items={corrections}
        columns={[
          {
            heading: 'Customer',
            cell: ({ label }) => <Who customer={label} name={names.get(label)} />,
          },
          { heading: 'Was', numeric: true, cell: ({ before }) => <Amount {...before} /> },
          { heading: 'Now', numeric: true, cell: ({ after }) => <Amount {...after} /> },
        ]}
      />
    </Section>
  );
}

function Causes({
  summary,
  names,
  title,
  note,
  groups,
}: Props & { title: string; note: string; groups: StuckBills[] }): VNode | null {
  if (groups.length === 0) return null;
  return (
    <Section title={title} note={note}>
      {groups.map(({ cause, bills, examples }) => {
        const [heading, advice] = CAUSES[cause];
        const shown = examples
          .slice(0, EXAMPLES_SHOWN)
          .map((bill) => ({ ...bill, name: names.get(bill.customer) }));
        return (
          <div class="group">
            <h3>
              {heading} · {plural(bills, 'bill')}
            </h3>
            {advice && <p class="note">{advice}</p>}
            <BillTable label={heading} bills={shown} />
            {bills > shown.length && (
              <a href={`${planPath(summary.id)}/bills/${cause}`}>See all {formatCount(bills)}</a>
            )}
          </div>
        );
      })}
    </Section>
  );
}

function ExpiredCards({ summary: { expiredCards }, names }: Props): VNode | null {
  const { customers, examples } = expiredCards;
  if (customers === 0) return null;
  const first = customers > EXAMPLES_SHOWN ? ` These are the first ${EXAMPLES_SHOWN}.` : '';
  return (
    <Section
      title={`Expired cards · ${plural(customers, 'customer')}`}
      note={`They are tried all the same, since banks often accept them.${first}`}
    >
      <Table
        label="Expired cards"
        items={examples.slice(0, EXAMPLES_SHOWN)}
        columns={[
          {
            heading: 'Customer',
            cell: (card) => <Who {...card} name={names.get(card.customer)} />,
          },
          { heading: 'Expired', cell: ({ expiry }) => periodName(expiry) },
        ]}
      />
    </Section>
  );
}
