import type { VNode } from 'preact';
import { formatMoney } from '../../core/domain/money.js';
import { type Status, wasPaid } from '../../core/domain/statuses.js';
import {
  type EffectTotal,
  type ListedPlan,
  type PlanState,
  type StuckBills,
  type Sum,
} from '../../core/index.js';
import { Amount, Amounts, Badge, Table, Time } from '../parts/index.js';
import { customerPath, planPath } from '../paths.js';
import type { Tone } from '../route.js';
import { listOf, runTitle } from '../runs/parts.js';
import { explain } from '../runs/words.js';

const STATES: Record<PlanState, [string, Tone?]> = {
  waiting: ['Waits for approval', 'warning'],
  approved: ['Approved', 'good'],
  undone: ['Refunded', 'bad'],
  rejected: ['Rejected', 'bad'],
  superseded: ['Replaced'],
  needless: ['Changes nothing'],
  outdated: ['Too old to approve'],
};

const FATES: Partial<Record<Status, string>> = {
  held: 'Held',
  needs_customer: 'Waits for the customer',
  skipped: 'Not collected',
  cancelled: 'Carried or withdrawn',
  processing: 'Payment on its way',
  failed: 'Could not be collected',
};

const CHARGES: Partial<Record<EffectTotal['effect'], string>> = {
  unchanged: 'To charge, as before',
  reopened: 'To try again',
  corrected: 'To charge, corrected',
};

/** What becomes of a bill if the plan is approved. */
export function fateOf({
  status,
  effect,
}: {
  status: Status;
  effect: EffectTotal['effect'] | 'refund';
}): string {
  if (effect === 'refund') return 'To refund';
  if (effect === 'left') return 'Not collected now';
  if (wasPaid(status))
    return status === 'paid' ? 'Already paid' : 'Paid, then given back or disputed';
  if (effect === 'elsewhere' && status !== 'skipped') return 'With another run';
  return FATES[status] ?? CHARGES[effect] ?? 'To charge';
}

export function StateBadge({ state }: { state: PlanState }): VNode {
  const [words, tone] = STATES[state];
  return <Badge tone={tone}>{words}</Badge>;
}

/** `label` is the file's own text, which may be all that there is of a customer. */
export function Who({
  customer,
  label = customer,
  name,
}: {
  customer: string;
  label?: string;
  name?: string | null;
}): VNode {
  const shown = name ?? label;
  return (
    <>
      {name ? <a href={customerPath(customer)}>{shown}</a> : shown}
      {shown !== label && label !== customer && <span class="note line">{label}</span>}
    </>
  );
}

type Bill = Omit<StuckBills['examples'][number], 'label' | 'line' | 'status'> & {
  label?: string;
  name?: string | null;
};

export function BillTable({ label, bills }: { label: string; bills: Bill[] }): VNode {
  return (
    <div class="plan-bills">
      <Table
        label={label}
        items={bills}
        columns={[
          { heading: 'Customer', cell: (bill) => <Who {...bill} /> },
          { heading: 'Invoices', cell: ({ references }) => listOf(references) },
          { heading: 'Amount', numeric: true, cell: (bill) => <Amount {...bill} /> },
          { heading: 'Why', cell: ({ reason, reasonCode }) => explain(reason, reasonCode) },
        ]}
      />
    </div>
  );
}

export function PlanTable({ label, plans }: { label: string; plans: ListedPlan[] }): VNode {
  return (
    <Table
      label={label}
      items={plans}
      columns={[
        {
          heading: 'Plan',
          cell: (plan) => (
            <>
              <a href={planPath(plan.id)}>{runTitle(plan)}</a>
              <span class="note line">{plan.source.slice(0, 80)}</span>
            </>
          ),
        },
        {
          heading: 'Made',
          cell: ({ createdAt, createdBy }) => (
            <>
              <Time at={createdAt} />
              <span class="note line">{createdBy}</span>
            </>
          ),
        },
        { heading: 'State', cell: (plan) => <StateBadge {...plan} /> },
        {
          heading: 'May charge',
          numeric: true,
          cell: ({ inAll, toRefund }) => (
            <>
              {inAll && <Amounts {...inAll} />}
              {toRefund && toRefund.bills > 0 && (
                <span class="note line">
                  and refund <Amounts {...toRefund} />
                </span>
              )}
            </>
          ),
        },
      ]}
    />
  );
}

export function moneyText({ totals }: Pick<Sum, 'totals'>): string {
  return Object.entries(totals)
    .map(([currency, amountMinor]) => formatMoney({ amountMinor, currency }))
    .join(' + ');
}
