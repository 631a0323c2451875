import type { ComponentChildren, VNode } from 'preact';
import type { PageOptions } from '../../core/index.js';
import { usePage } from './context.js';

const PAGE_SIZE = 50;

export interface Column<Item> {
  heading: string;
  cell: (item: Item) => ComponentChildren;
  numeric?: boolean;
  /** For checkboxes and buttons: only screen readers are given the heading. */
  unlabelled?: boolean;
}

interface TableProps<Item> {
  label: string;
  columns: Column<Item>[];
  items: readonly Item[];
}

/** On a phone each row becomes a card, whose cells carry their headings. */
export function Table<Item>({ label, columns, items }: TableProps<Item>): VNode {
  return (
    <table class="list" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ heading, numeric, unlabelled }) => (
            <th scope="col" class={numeric ? 'number' : undefined}>
              {unlabelled ? <span class="unseen">{heading}</span> : heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr>
            {columns.map(({ heading, cell, numeric, unlabelled }) => (
              <td class={numeric ? 'number' : undefined} data-label={unlabelled ? null : heading}>
                <div>{cell(item)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The page of a list that the address asks for. */
export function paging(query: URLSearchParams): PageOptions {
  return { limit: PAGE_SIZE, after: query.get('after') ?? undefined };
}

/** Keeps the rest of the query, such as a search. */
export function Pager({ next }: { next: string | null }): VNode | null {
  const { url } = usePage();
  const isFirst = !url.searchParams.has('after');
  if (isFirst && next === null) return null;
  const pageAfter = (cursor?: string): string => {
    const target = new URL(url);
    target.searchParams.delete('after');
    if (cursor !== undefined) target.searchParams.set('after', cursor);
    return target.pathname + target.search;
  };
  return (
    <nav class="actions pager" aria-label="Pages">
      {!isFirst && (
        <a class="button" href={pageAfter()}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" rel="next" href={pageAfter(next)}>
          Next page
        </a>
      )}
    </nav>
  );
}
