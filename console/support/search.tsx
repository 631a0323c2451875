import type { VNode } from 'preact';
import { type CustomerMatch, type CustomerMatches, searchCustomers } from '../../core/index.js';
import { Empty, Form, Heading, Notice, Table } from '../parts/index.js';
import { customerPath } from '../paths.js';
import type { Answer, Visit } from '../route.js';
import { nameOf } from '../runs/parts.js';

const MOST_BILLS_NAMED = 20;
const HINT = 'Type the start of a name or an e-mail, a whole invoice number, or a Stripe id.';

export function searchPage(visit: Visit): Promise<Answer> {
  return search(visit.query.get('q'), visit, false);
}

/** A post, since it can take seconds and calls Stripe. */
export function searchFurther(visit: Visit): Promise<Answer> {
  return search(visit.form.get('q'), visit, true);
}

function pathOf({ customer, keys }: CustomerMatch): string {
  if (keys.length === 0 || keys.length > MOST_BILLS_NAMED) return customerPath(customer);
  const query = new URLSearchParams(keys.map((key): [string, string] => ['bill', key]));
  return `${customerPath(customer)}?${query.toString()}`;
}

async function search(
  typed: string | null,
  { call, may }: Visit,
  thorough: boolean,
): Promise<Answer> {
  const text = typed?.trim() ?? '';
  const found = text === '' ? undefined : await searchCustomers(text, { ...call, thorough });
  const [first, second] = found?.matches ?? [];
  if (first && !second && !found?.isPartial) return { redirect: pathOf(first) };
  return {
    title: 'Find a customer',
    body: (
      <>
        <Heading title="Find a customer" lead={found && `Results for “${text}”`} />
        <section class="stack">
          {found ? <Results {...found} /> : <Empty title="Use the search box above">{HINT}</Empty>}
          {found && !thorough && !found.isPartial && may('operator') && (
            <Form action="/search" hidden={{ q: text }} class="actions">
              <button>Search further</button>
              <span class="note">
                This also looks through declined payments, and in Stripe. It can take a while.
              </span>
            </Form>
          )}
        </section>
      </>
    ),
  };
}

function Results({ matches, isPartial, gap }: CustomerMatches): VNode {
  return (
    <>
      {isPartial && <Notice>Others may match too. Type more to narrow it down.</Notice>}
      {gap && <Notice tone="warning">{gap}</Notice>}
      {matches.length === 0 ? (
        <Empty title="Nobody was found">{HINT}</Empty>
      ) : (
        <Table
          label="Customers"
          items={matches}
          columns={[
            { heading: 'Customer', cell: (match) => <a href={pathOf(match)}>{nameOf(match)}</a> },
            { heading: 'E-mail', cell: ({ email }) => email },
            { heading: 'Stripe id', cell: ({ customer }) => <code>{customer}</code> },
          ]}
        />
      )}
    </>
  );
}
