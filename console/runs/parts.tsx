import type { ComponentChildren, VNode } from 'preact';
import type { Money } from '../../core/domain/money.js';
import { periodName } from '../../core/domain/period.js';
import { isDoubtAboutIdentity } from '../../core/domain/reasons.js';
import type { RunName } from '../../core/domain/run.js';
import type { Status } from '../../core/domain/statuses.js';
import { type RunTotals, type SelectedBill, formatCount } from '../../core/index.js';
import { Amount, Badge, type Column, Heading } from '../parts/index.js';
import { STATUS_NAMES } from '../parts/report.js';
import { customerPath, runPath } from '../paths.js';
import type { Tone } from '../route.js';
import { explain } from './words.js';

const MOST_REFERENCES = 4;

const TONES: Partial<Record<Status, Tone>> = {
  paid: 'good',
  retrying: 'warning',
  needs_customer: 'warning',
  held: 'warning',
  unknown: 'warning',
  failed: 'bad',
  disputed: 'bad',
};

const STATES: Record<RunTotals['state'], [name: string, tone?: Tone]> = {
  active: ['Collecting', 'good'],
  finished: ['Finished'],
  paused: ['Paused', 'warning'],
  halted: ['Halted', 'bad'],
  cancelled: ['Cancelled', 'bad'],
  revoked: ['Revoked', 'bad'],
};

export function runTitle({ series, period }: RunName): string {
  return `${periodName(period)} (${series})`;
}

export function RunHeading(props: {
  run: RunName;
  title: string;
  children?: ComponentChildren;
}): VNode {
  const { run, ...heading } = props;
  return <Heading kicker={<a href={runPath(run)}>{runTitle(run)}</a>} {...heading} />;
}

export function StateBadge({ state }: Pick<RunTotals, 'state'>): VNode {
  const [name, tone] = STATES[state];
  return <Badge tone={tone}>{name}</Badge>;
}

export function StatusBadge({ status }: { status: Status }): VNode {
  return <Badge tone={TONES[status]}>{STATUS_NAMES[status]}</Badge>;
}

type Named = Pick<SelectedBill, 'customer' | 'name' | 'email'>;

export function nameOf({ customer, name, email }: Named): string {
  return name ?? email ?? customer;
}

export function CustomerLink({ of: named, href }: { of: Named; href?: string }): VNode {
  return (
    <>
      <a href={href ?? customerPath(named.customer)}>{nameOf(named)}</a>
      {named.name !== null && <span class="line note">{named.email ?? named.customer}</span>}
    </>
  );
}

export function listOf(references: string[] = []): string {
  const more = references.length - MOST_REFERENCES;
  const shown = references.slice(0, MOST_REFERENCES).join(', ');
  return more > 0 ? `${shown} and ${formatCount(more)} more` : shown;
}

export const CUSTOMER_COLUMN: Column<Named> = {
  heading: 'Customer',
  cell: (named) => <CustomerLink of={named} />,
};

export const AMOUNT_COLUMN: Column<Money> = {
  heading: 'Amount',
  numeric: true,
  cell: ({ amountMinor, currency }) => <Amount amountMinor={amountMinor} currency={currency} />,
};

type ShownBill = Named &
  Money &
  Pick<SelectedBill, 'references' | 'status' | 'reason' | 'reasonCode' | 'setAside' | 'becoming'>;

export const BILL_COLUMNS: Column<ShownBill>[] = [
  CUSTOMER_COLUMN,
  { heading: 'Invoices', cell: ({ references }) => listOf(references) },
  AMOUNT_COLUMN,
  {
    heading: 'Standing',
    cell: ({ status, reason, reasonCode, setAside, becoming }) => (
      <>
        <StatusBadge status={status} />
        <span class="line">{explain(reason, reasonCode)}</span>
        {becoming && <span class="line note">{describeBecoming(becoming)}</span>}
        {setAside && status === 'held' && (
          <span class="line note">{adviceOnRow({ status, setAside, reasonCode })}</span>
        )}
      </>
    ),
  },
];

type Standing = Pick<SelectedBill, 'status' | 'setAside' | 'reasonCode'>;

/** The row is held because the ledger seems to have had its debt already. */
export function isHeldAsKnown({ status, setAside, reasonCode }: Standing): boolean {
  return setAside && status === 'held' && isDoubtAboutIdentity(reasonCode);
}

export function adviceOnRow(row: Standing): string {
  return isHeldAsKnown(row)
    ? 'This row cannot be released. If it is owed, reopen it. Otherwise skip it.'
    : 'This row cannot be released. Correct the file and upload it again, or skip the row.';
}

export function describeBecoming(status: NonNullable<SelectedBill['becoming']>): string {
  const change = { pending: 'corrected', failed: 'given up' }[status as string] ?? status;
  return `It is being ${change}, which waits for Stripe’s answer.`;
}
