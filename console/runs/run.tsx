import type { VNode } from 'preact';
import { periodName } from '../../core/domain/period.js';
import { type RunProgress, formatCount, plural, readRunProgress } from '../../core/index.js';
import {
  Empty,
  Form,
  Heading,
  Live,
  Notice,
  Section,
  Swatch,
  Table,
  Time,
} from '../parts/index.js';
import {
  ADVICE,
  AMOUNTS_NOTE,
  AMOUNT_HEADINGS,
  amountRows,
  Collected,
  Outcomes,
  STATUS_NAMES,
  VerdictBadge,
  splitOf,
} from '../parts/report.js';
import { runPath } from '../paths.js';
import type { View, Visit } from '../route.js';
import { actPath } from './acts/index.js';
import { billsPath, exceptionCounts } from './bills.js';
import { Charts } from './charts.js';
import { CommandLinks } from './commands.js';
import { latestOverview } from './overviews.js';
import { StateBadge, runTitle } from './parts.js';
import { runOf } from './visit.js';
import { withoutJargon } from './words.js';

const AMOUNT_COLUMNS = ['Currency', ...AMOUNT_HEADINGS].map((heading, index) => ({
  heading,
  numeric: index > 0,
  cell: (row: string[]) => row[index],
}));

export async function runPage(visit: Visit): Promise<View> {
  const progress = await readRunProgress(runOf(visit), visit.call);
  const { overview, isCurrent, hasFailed } = await latestOverview(progress, visit.call);
  const { run, state } = progress;
  // Unlike the running totals, the overview counts an invoice that was reopened only once.
  const sums = overview && isCurrent ? overview : progress;
  const mayAct = visit.may('operator');
  return {
    title: runTitle(run),
    body: (
      <>
        <Live id="heading">
          <Heading
            kicker={`Run · series ${run.series}`}
            title={periodName(run.period)}
            lead={<Lead {...progress} counts={sums.counts} />}
          >
            <StateBadge state={state} />
            {overview && <VerdictBadge {...overview} />}
            {mayAct && <CommandLinks {...progress} />}
          </Heading>
        </Live>
        <Live id="progress">
          <Warnings {...progress} />
          <Collected {...sums} />
          <div class="pair">
            <Outcomes {...sums} />
            <Exceptions {...progress} />
          </div>
          <Section title="Amounts" note={AMOUNTS_NOTE}>
            <Table label="Amounts" columns={AMOUNT_COLUMNS} items={amountRows(sums)} />
          </Section>
        </Live>
        <Live id="charts">
          {overview ? (
            <Charts overview={overview} isCurrent={isCurrent} />
          ) : (
            <section>
              {!hasFailed && <div class="spinner" />}
              <Empty title={hasFailed ? 'The charts could not be drawn' : 'Drawing the charts'}>
                The figures above are up to date.
              </Empty>
            </section>
          )}
        </Live>
        <More {...progress} mayAct={mayAct} />
      </>
    ),
  };
}

function Lead({ run, state, counts, secondsLeft }: RunProgress): VNode {
  const { planned, collected, open } = splitOf(counts);
  return (
    <>
      {formatCount(collected)} of {plural(planned, 'bill')} collected.
      {open > 0 && ` ${formatCount(open)} still open`}
      {open > 0 && state === 'active' && (
        <>
          , until <Time at={run.collectUntil} dateOnly />
        </>
      )}
      {open > 0 && '.'}
      {secondsLeft !== null &&
        ` Every bill will have had a try in about ${plural(Math.ceil(secondsLeft / 60), 'minute')}.`}
    </>
  );
}

function Warnings({ run, state, paidAfterSkip }: RunProgress): VNode {
  const isStopped = state !== 'active' && state !== 'finished';
  const needsPlan = run.needsApproval || state === 'cancelled' || state === 'revoked';
  return (
    <>
      {isStopped && (
        <Notice>
          <b>The run is {state}</b> ({withoutJargon(run.reason ?? 'no reason was given')}). It
          charges nothing until {needsPlan ? 'a plan for it is approved.' : 'it is resumed.'}
        </Notice>
      )}
      {paidAfterSkip > 0 && (
        <Notice tone="bad">
          <b>{plural(paidAfterSkip, 'bill')} went through after being skipped.</b> If a customer has
          now paid twice, refund them.
        </Notice>
      )}
    </>
  );
}

function Exceptions(progress: RunProgress): VNode {
  const { run } = progress;
  const counts = exceptionCounts(progress);
  return (
    <Section title="Exceptions" note={counts.length === 0 ? 'There are none.' : undefined}>
      <div class="stack">
        {counts.map(([status, count]) => (
          <p>
            <Swatch tone={status} />{' '}
            <a href={billsPath(run, status)}>
              {STATUS_NAMES[status]}: {plural(count, 'bill')}
            </a>
            <span class="line note">{ADVICE[status]}</span>
          </p>
        ))}
        <div class="actions">
          {counts.length > 0 && (
            <a class="button primary" href={billsPath(run)}>
              See the exceptions
            </a>
          )}
          <a class="button" href={billsPath(run, 'all')}>
            See all bills
          </a>
        </div>
      </div>
    </Section>
  );
}

function More({ run, counts, temporalUiUrl, mayAct }: RunProgress & { mayAct: boolean }): VNode {
  const download = (format: string, text: string): VNode => (
    <a class="button" href={`${runPath(run)}/report/${format}`}>
      {text}
    </a>
  );
  return (
    <div class="pair">
      <Section title="Downloads" note="The spreadsheet and the JSON have a row for each invoice.">
        <div class="actions">
          {download('html', 'Report')}
          {download('csv', 'Spreadsheet (CSV)')}
          {download('json', 'JSON')}
          {temporalUiUrl && <a href={temporalUiUrl}>The engineer’s view, in Temporal</a>}
        </div>
      </Section>
      {mayAct && counts.paid !== undefined && (
        <Section
          title="Undo the period"
          note="Gives every payment back, and stops collecting the rest."
        >
          <Form action={actPath(run, 'refund')} hidden={{ scope: 'run' }}>
            <button>Refund the whole run…</button>
          </Form>
        </Section>
      )}
    </div>
  );
}
