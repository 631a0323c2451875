import type { VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { formatCount, plural } from '../../platform/counts.js';
import { plain } from '../../platform/inert-text.js';
import { periodName } from '../../domain/period.js';
import type { Overview } from '../overview.js';
import { formatTime } from '../wording.js';
import { Declines, Outcomes } from './bar-charts.js';
import { Exceptions } from './exceptions.js';
import { splitOf } from './figures.js';
import { Amounts, Collected, SinceLastPeriod } from './money.js';
import { Decisions, Reconciliation, VerdictBadge } from './record.js';
import { Recovered } from './recovery.js';
import { STYLE } from './style.js';
import { CollectionOverTime } from './time-chart.js';

/** Even if some text did get through unescaped, it could run nothing and fetch nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

export function renderPage(overview: Overview): string {
  return `<!doctype html>\n${renderToString(<Page {...overview} />)}\n`;
}

export function Head({ title }: { title: string }): VNode {
  return (
    <head>
      <meta charset="utf-8" />
      <meta http-equiv="Content-Security-Policy" content={POLICY} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{title}</title>
      <style dangerouslySetInnerHTML={{ __html: STYLE }} />
    </head>
  );
}

function Page(overview: Overview): VNode {
  const { run, at, account } = overview;
  return (
    <html lang="en">
      <Head title={`${periodName(run.period)} billing (${run.series})`} />
      <body>
        <Heading {...overview} />
        <main>
          <Collected {...overview} />
          <div class="pair">
            <Outcomes {...overview} />
            <Declines {...overview} />
          </div>
          <CollectionOverTime {...overview} />
          <Amounts {...overview} />
          <Recovered {...overview} />
          <SinceLastPeriod {...overview} />
          <Exceptions {...overview} />
          <Reconciliation {...overview} />
          <Decisions {...overview} />
        </main>
        <footer>
          From billonce’s ledger as it stood at {formatTime(at)}. Times are in UTC. Amounts are
          before Stripe’s fees.{account && ` Stripe account ${plain(account.id)}.`}
        </footer>
      </body>
    </html>
  );
}

function Heading(overview: Overview): VNode {
  const { run, counts, coverage, account } = overview;
  const { planned, collected, open } = splitOf(counts);
  const isStopped = run.state !== 'active';
  const until = run.collectUntil.toISOString().slice(0, 10);
  return (
    <header>
      <div>
        <p class="kicker">Billing report · series {run.series}</p>
        <h1>{periodName(run.period)}</h1>
        <p class="lead">
          {formatCount(collected)} of {plural(planned, 'bill')} collected.
          {open > 0 && ` ${formatCount(open)} still open${isStopped ? '' : `, until ${until}`}.`}
          {isStopped && ` The run is ${run.state} (${plain(run.reason ?? 'no reason given')}).`}
        </p>
        <p class="note">
          {formatCount(coverage.collectedInvoices)} of {plural(coverage.invoices, 'invoice')}{' '}
          collected, in a run of {plural(coverage.customers, 'customer')}.
        </p>
      </div>
      <p class="badges">
        {account?.livemode === false && <span class="badge">Test mode: no real money</span>}
        {isStopped && <span class="badge bad">Run {run.state}</span>}
        <VerdictBadge {...overview} />
      </p>
    </header>
  );
}
