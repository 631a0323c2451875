import type { VNode } from 'preact';
import { type RunOverview, formatCount, plural } from '../../core/index.js';
import { Amounts, Section, Table, Time } from '../parts/index.js';
import { CollectionOverTime, Declines, Recovered, SinceLastPeriod } from '../parts/report.js';
import { planPath } from '../paths.js';
import { totalOf } from './figures.js';
import { AMOUNT_COLUMN, CUSTOMER_COLUMN } from './parts.js';
import { REFUND_NAMES, capitalized, withoutJargon } from './words.js';

export function Charts({
  overview,
  isCurrent,
}: {
  overview: RunOverview;
  isCurrent: boolean;
}): VNode {
  return (
    <>
      {!isCurrent && (
        <p class="note">
          What follows is as it stood at <Time at={overview.at} />.
        </p>
      )}
      <Refunds {...overview.refunds} />
      <Differences {...overview} />
      <CollectionOverTime {...overview} />
      <div class="pair">
        <Declines {...overview} />
        {/* The report would name a command for the customers with no address. */}
        <Recovered {...overview} noAddress={0} />
      </div>
      <NoAddress {...overview} />
      <SinceLastPeriod {...overview} />
      <Decisions {...overview} />
    </>
  );
}

function Refunds({ counts, totals, exceptions }: RunOverview['refunds']): VNode | null {
  const statuses = Object.keys(counts) as (keyof typeof counts)[];
  if (statuses.length === 0) return null;
  const sumsOf = (status: keyof typeof counts): Record<string, number> =>
    totalOf(
      Object.entries(totals).map(([currency, sums]) => ({
        currency,
        amountMinor: sums[status] ?? 0,
      })),
    );
  return (
    <Section title="Refunds">
      <Table
        label="Refunds by standing"
        items={statuses}
        columns={[
          { heading: 'Standing', cell: (status) => REFUND_NAMES[status] },
          { heading: 'Refunds', numeric: true, cell: (status) => formatCount(counts[status] ?? 0) },
          {
            heading: 'Amount',
            numeric: true,
            cell: (status) => <Amounts totals={sumsOf(status)} />,
          },
        ]}
      />
      {exceptions.length > 0 && (
        <div class="group">
          <h3>The most pressing of those not yet made</h3>
          <Table<(typeof exceptions)[number]>
            label="Refunds not made"
            items={exceptions}
            columns={[
              CUSTOMER_COLUMN,
              AMOUNT_COLUMN,
              {
                heading: 'Standing',
                cell: ({ status, detail }) =>
                  [REFUND_NAMES[status], detail].filter(Boolean).join(': '),
              },
            ]}
          />
        </div>
      )}
    </Section>
  );
}

function Differences({ verdict, differences }: RunOverview): VNode | null {
  const open = differences.filter(({ recorded }) => !recorded);
  if (!verdict || open.length === 0) return null;
  return (
    <Section
      title="Differences from Stripe"
      note={`The last comparison left ${formatCount(verdict.remaining)} for a person to look into.`}
    >
      <Table<(typeof open)[number]>
        label="Differences from Stripe"
        items={open}
        columns={[
          CUSTOMER_COLUMN,
          AMOUNT_COLUMN,
          { heading: 'Difference', cell: ({ detail }) => capitalized(withoutJargon(detail)) },
        ]}
      />
    </Section>
  );
}

function NoAddress({ noAddress, someWithNoAddress }: RunOverview): VNode | null {
  if (noAddress === 0) return null;
  const rest = noAddress > someWithNoAddress.length ? ' The spreadsheet marks them all.' : '';
  return (
    <Section
      title={`No e-mail address: ${plural(noAddress, 'customer')}`}
      note={`They have not paid, and could not be told. Add an address in Stripe, or give them a link.${rest}`}
    >
      <Table
        label="Customers with no address"
        items={someWithNoAddress}
        columns={[CUSTOMER_COLUMN]}
      />
    </Section>
  );
}

function Decisions({ decisions, decisionCount }: RunOverview): VNode {
  const note = decisionCount > decisions.length ? 'The audit trail has the rest.' : undefined;
  return (
    <Section title="Who did what" note={note}>
      <Table
        label="Who did what"
        items={decisions}
        columns={[
          { heading: 'When', cell: ({ at }) => <Time at={at} /> },
          { heading: 'Who', cell: ({ actor }) => actor },
          {
            heading: 'What',
            cell: ({ action, planId, bills }) => (
              <>
                {capitalized(action)}
                {bills !== null && `: ${plural(bills, 'bill')}`}
                {planId !== null && (
                  <>
                    {' '}
                    <a href={planPath(planId)}>a plan</a>
                  </>
                )}
              </>
            ),
          },
          { heading: 'Why', cell: ({ reason }) => reason },
        ]}
      />
    </Section>
  );
}
