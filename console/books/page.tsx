import { books as readBooks } from '../../core/index.js';
import { Empty, Field, Form, Heading, Time } from '../parts/index.js';
import { BooksBadge, BooksSections, datesOf } from '../parts/report.js';
import type { View, Visit } from '../route.js';
import { datesFrom } from './dates.js';
import { Downloads } from './downloads.js';

/** It reads the ledger's copy alone, so it never waits for Stripe. Receivables take a scan, and are a download. */
export async function booksPage({ call, query, may }: Visit): Promise<View> {
  const books = await readBooks({ ...call, ...datesFrom(query), refresh: false });
  const { from, to, timeZone, copy } = books;
  return {
    title: 'Books',
    footer: `Dates are in the time zone ${timeZone}, and times in UTC.`,
    body: (
      <>
        <Heading
          kicker="Books · the whole Stripe account"
          title={datesOf(books)}
          lead={
            copy.copiedAt && (
              <>
                From Stripe as it stood on <Time at={copy.copiedAt} />.
              </>
            )
          }
        >
          {copy.copiedAt && <BooksBadge {...books} />}
          {may('operator') && (
            <Form action="/books/refresh" hidden={{ from, to, timeZone }}>
              <button class={copy.isComplete && copy.coversDates ? undefined : 'primary'}>
                Refresh from Stripe
              </button>
            </Form>
          )}
        </Heading>
        <section aria-label="Dates">
          <form class="fields" action="/books">
            <Field label="First day" name="from" type="date" value={from} />
            <Field label="Last day" name="to" type="date" value={to} />
            <Field label="Time zone" name="timeZone" value={timeZone} />
            <button>Show</button>
          </form>
        </section>
        {copy.copiedAt ? (
          <BooksSections {...books} />
        ) : (
          <section>
            <Empty title="Stripe has not been read yet">
              An operator’s refresh copies its fees, refunds, disputes and payouts. This moves no
              money.
            </Empty>
          </section>
        )}
        {copy.isComplete && <Downloads books={books} mayName={may('approver')} />}
      </>
    ),
  };
}
