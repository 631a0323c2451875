import { periodName } from '../../core/domain/period.js';
import { type RunTotals, formatCount, listRunTotals } from '../../core/index.js';
import { Amounts, Bar, type Column, Empty, Heading, Pager, Table, paging } from '../parts/index.js';
import { splitOf } from '../parts/report.js';
import { runPath } from '../paths.js';
import type { View, Visit } from '../route.js';
import { billsPath, countExceptions } from './bills.js';
import { partOf } from './figures.js';
import { StateBadge } from './parts.js';

const COLUMNS: Column<RunTotals>[] = [
  {
    heading: 'Period',
    cell: ({ run }) => (
      <>
        <a href={runPath(run)}>{periodName(run.period)}</a>
        <span class="line note">{run.series}</span>
      </>
    ),
  },
  { heading: 'State', cell: ({ state }) => <StateBadge state={state} /> },
  {
    heading: 'Bills paid',
    cell: ({ counts }) => {
      const { planned, collected, open, uncollected } = splitOf(counts);
      return (
        <div class="meter">
          {formatCount(collected)} of {formatCount(planned)}
          <Bar
            whole={planned}
            parts={[
              ['paid', collected],
              ['retrying', open],
              ['cancelled', uncollected],
            ]}
          />
        </div>
      );
    },
  },
  {
    heading: 'Collected',
    numeric: true,
    cell: (run) => <Amounts totals={partOf(run, 'collected')} />,
  },
  { heading: 'Still open', numeric: true, cell: (run) => <Amounts totals={partOf(run, 'open')} /> },
  {
    heading: 'Exceptions',
    numeric: true,
    cell: (totals) => {
      const count = countExceptions(totals);
      return count > 0 ? <a href={billsPath(totals.run)}>{formatCount(count)}</a> : 'None';
    },
  },
];

export async function runsPage({ call, query }: Visit): Promise<View> {
  const { items, next } = await listRunTotals({ ...call, ...paging(query) });
  return {
    title: 'Runs',
    body: (
      <>
        <Heading
          title="Runs"
          lead="A run collects one period’s bills, once their plan is approved."
        />
        <section>
          {items.length > 0 ? (
            <Table label="Runs" columns={COLUMNS} items={items} />
          ) : (
            <Empty title="Nothing has been billed yet">
              A run appears here when a <a href="/plans">plan</a> is approved.
            </Empty>
          )}
          <Pager next={next} />
        </section>
      </>
    ),
  };
}
