import type { VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { plain } from '../../../platform/inert-text.js';
import type { Overview } from '../../../reports/overview.js';
import { bareAmount } from '../../../reports/page/figures.js';
import { Head } from '../../../reports/page/page.js';
import { Section, Table } from '../../../reports/page/parts.js';
import { formatTime } from '../../../reports/wording.js';
import type { Books } from '../../types.js';
import { unsettledIn } from '../../unsettled.js';
import type { BooksOverview } from '../export-books.js';
import { BilledToBanked, type Statement } from './billed-to-banked.js';
import { Movements, Payouts, Receivables } from './tables.js';

const DAYS = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

export function renderBooks(overview: BooksOverview, account: Overview['account']): string {
  const { books } = overview;
  const { copiedAt } = books.copy;
  const html = renderToString(
    <html lang="en">
      <Head title={`Books, ${datesOf(books)}`} />
      <body>
        <header>
          <div>
            <p class="kicker">Books · the whole Stripe account</p>
            <h1>{datesOf(books)}</h1>
            <p class="lead">In the time zone {books.timeZone}.</p>
          </div>
          <p class="badges">
            {account?.livemode === false && <span class="badge">Test mode: no real money</span>}
            <BooksBadge {...books} />
          </p>
        </header>
        <main>
          <BooksSections {...books} />
          <Receivables aging={overview.aging} to={books.to} />
        </main>
        {copiedAt && (
          <footer>
            From Stripe{account && ` account ${plain(account.id)}`} as it stood at{' '}
            {formatTime(copiedAt)} UTC.
          </footer>
        )}
      </body>
    </html>,
  );
  return `<!doctype html>\n${html}\n`;
}

export function datesOf({ from, to }: Books): string {
  return DAYS.formatRange(new Date(from), new Date(to));
}

export function BooksBadge({ differences, copy, balances }: Books): VNode {
  if (differences.length > 0) return <span class="badge bad">Does not tie to Stripe</span>;
  if (!copy.isComplete)
    return <span class="badge warning">Unfinished: figures may fall short</span>;
  return Object.values(balances).some(({ proof }) => proof === 'unchecked') ? (
    <span class="badge warning">Balance not checked</span>
  ) : (
    <span class="badge good">Ties to Stripe’s balance</span>
  );
}

export function BooksSections(books: Books): VNode {
  const statements = statementsOf(books);
  const unsettled = unsettledIn(books);
  if (!books.copy.coversDates)
    unsettled.push('These dates had not ended when Stripe was read, so more may come.');
  return (
    <>
      <Remarks title="Differences" remarks={books.differences.map(({ detail }) => detail)} />
      {statements.length === 0 ? (
        <Section title="No money moved" note="Stripe has no transaction on these dates." />
      ) : (
        <div class="cards">{statements.map(Net)}</div>
      )}
      {statements.map((statement) => (
        <>
          <BilledToBanked {...statement} />
          <Movements
            title={`Movements · ${statement.currency.toUpperCase()}`}
            note="Fees include their tax."
            lines={statement.lines}
          />
        </>
      ))}
      <Proof statements={statements} />
      <Remarks title="Not yet settled" remarks={unsettled} />
      <Payouts {...books} />
      <Movements
        title="Stripe’s other balances"
        note="These are in no total and no journal."
        lines={books.otherBalances.map((line) => ({
          ...line,
          label: `${line.balanceType}: ${line.category} (${line.currency.toUpperCase()})`,
        }))}
      />
    </>
  );
}

/** The largest first. Minor units compare only roughly, which is enough to order them. */
function statementsOf({ totals: everyTotal, balances, lines }: Books): Statement[] {
  return Object.entries(everyTotal)
    .flatMap(([currency, totals]) => {
      const balance = balances[currency];
      const own = lines.filter((line) => line.currency === currency);
      return balance ? { currency, totals, balance, lines: own } : [];
    })
    .sort((a, b) => b.totals.gross - a.totals.gross);
}

function Net({ currency, totals }: Statement): VNode {
  const amount = (amountMinor: number): string => bareAmount(amountMinor, currency);
  return (
    <section aria-label={`Net in ${currency.toUpperCase()}`}>
      <p class="kicker">Net · {currency.toUpperCase()}</p>
      <p class="figure">{amount(totals.net)}</p>
      <p class="note">
        of <b>{amount(totals.gross)}</b> gross, after {amount(totals.fees)} in fees
      </p>
    </section>
  );
}

function Proof({ statements }: { statements: Statement[] }): VNode | null {
  if (statements.length === 0) return null;
  const numeric = ['Opening', 'Net', 'Payouts', 'Closing', 'By Stripe'];
  const rows = statements.map(({ currency, totals, balance }) => [
    currency.toUpperCase(),
    ...[balance.opening, totals.net, -totals.payouts, balance.closing, balance.stripeClosing].map(
      (amountMinor) => (amountMinor === null ? 'not checked' : bareAmount(amountMinor, currency)),
    ),
  ]);
  return (
    <Section
      title="Balance"
      note="The first three add up to closing. The last is Stripe’s own balance, less later movements."
    >
      <Table headings={['Currency', ...numeric]} rows={rows} numeric={numeric} />
    </Section>
  );
}

function Remarks({ title, remarks }: { title: string; remarks: string[] }): VNode | null {
  if (remarks.length === 0) return null;
  return (
    <Section title={title}>
      <ul class="remarks">
        {remarks.map((remark) => (
          <li>{plain(remark)}</li>
        ))}
      </ul>
    </Section>
  );
}
