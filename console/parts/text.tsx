import type { ComponentChildren, VNode } from 'preact';
import { type Money, formatMoney } from '../../core/domain/money.js';
import type { Tone } from '../route.js';

interface Parent {
  children?: ComponentChildren;
}

interface HeadingProps extends Parent {
  title: string;
  kicker?: ComponentChildren;
  lead?: ComponentChildren;
}

/** Starts every page. Its children are the page's badges and buttons. */
export function Heading({ title, kicker, lead, children }: HeadingProps): VNode {
  return (
    <header>
      <div>
        {kicker && <p class="kicker">{kicker}</p>}
        <h1>{title}</h1>
        {lead && <p class="lead">{lead}</p>}
      </div>
      {children && <div class="actions">{children}</div>}
    </header>
  );
}

export function Badge({ tone, children }: Parent & { tone?: Tone }): VNode {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone?: Tone }): VNode {
  return <div class={`notice ${tone ?? ''}`}>{children}</div>;
}

export function Empty({ title, children }: Parent & { title: string }): VNode {
  return (
    <div class="empty">
      <p>
        <b>{title}</b>
      </p>
      {children && <div class="note">{children}</div>}
    </div>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value !== undefined && value !== null && value !== false)
        .map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
    </dl>
  );
}

export function Amount(money: Money): VNode {
  return <span class="amount">{formatMoney(money)}</span>;
}

/** One line for each currency, from minor units by currency. */
export function Amounts({ totals }: { totals: Record<string, number> }): VNode {
  const lines = Object.entries(totals).map(([currency, amountMinor]) => (
    <span class="amount line">{formatMoney({ amountMinor, currency })}</span>
  ));
  return <>{lines.length > 0 ? lines : 'Nothing'}</>;
}

const DAY = { day: 'numeric', month: 'short', year: 'numeric', timeZone: 'UTC' } as const;
const DATE = new Intl.DateTimeFormat('en-GB', DAY);
const DATE_AND_TIME = new Intl.DateTimeFormat('en-GB', {
  ...DAY,
  hour: '2-digit',
  minute: '2-digit',
});

/** In UTC, as the footer says. */
export function Time({ at, dateOnly }: { at: Date | string; dateOnly?: boolean }): VNode {
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()}>{(dateOnly ? DATE : DATE_AND_TIME).format(date)}</time>
  );
}

/**
 * A part that the browser fetches afresh every few seconds. Once the page no longer has it, the
 * whole page is loaded again. It should hold no field that a person types in.
 */
export function Live({ id, children }: Parent & { id: string }): VNode {
  return (
    <div id={id} class="stack" data-live>
      {children}
      <noscript>
        <a href="">Refresh this page</a>
      </noscript>
    </div>
  );
}

export function Waiting({ title, children }: Parent & { title: string }): VNode {
  return (
    <Live id="waiting">
      <section>
        <div class="spinner" />
        <Empty title={title}>{children}</Empty>
      </section>
    </Live>
  );
}
