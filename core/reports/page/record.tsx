import type { VNode } from 'preact';
import { formatMoney } from '../../domain/money.js';
import { formatCount, plural } from '../../platform/counts.js';
import type { Overview } from '../overview.js';
import type { Decision } from '../run-summaries.js';
import { formatTime } from '../wording.js';
import { nameOf } from './figures.js';
import { Section, Table } from './parts.js';

/** A verdict says nothing of what was paid after it. */
function isOutdated({ verdict, collections }: Overview): boolean {
  return collections.some(({ at }) => verdict !== undefined && at > verdict.at);
}

export function VerdictBadge(overview: Overview): VNode {
  const { verdict } = overview;
  if (!verdict) return <span class="badge warning">Not reconciled</span>;
  if (verdict.remaining > 0) {
    return <span class="badge bad">{plural(verdict.remaining, 'difference')} from Stripe</span>;
  }
  if (isOutdated(overview)) return <span class="badge warning">Payments since reconciling</span>;
  return <span class="badge good">Agrees with Stripe</span>;
}

export function Reconciliation(overview: Overview): VNode {
  const { verdict, differences, run } = overview;
  const command = (
    <code>
      billonce reconcile {run.period} --series {run.series}
    </code>
  );
  if (!verdict) {
    return (
      <Section title="Reconciliation">
        <p>The ledger has not yet been compared with Stripe. To do so: {command}</p>
      </Section>
    );
  }
  const { at, recorded, remaining } = verdict;
  const isPartial = differences.length < recorded + remaining;
  return (
    <Section title="Reconciliation">
      <p>
        At {formatTime(at)},{' '}
        {remaining > 0
          ? `${plural(remaining, 'difference')} from Stripe needed a person.`
          : 'the ledger agreed with Stripe.'}
        {recorded > 0 && ` It was brought up to date on ${plural(recorded, 'point')}.`}
        {isOutdated(overview) && ' Payments have come in since.'}
        {(isPartial || isOutdated(overview)) && <> For all that differs now: {command}</>}
      </p>
      {differences.length > 0 && (
        <Table
          kind="bills"
          headings={['Customer', 'Standing', 'Amount', 'Difference']}
          numeric={['Amount']}
          rows={differences.map((difference) => [
            nameOf(difference),
            difference.recorded ? 'Recorded' : 'Needs a person',
            formatMoney(difference),
            difference.detail,
          ])}
        />
      )}
    </Section>
  );
}

export function Decisions({ decisions, decisionCount }: Overview): VNode {
  const unseen = decisionCount - decisions.length;
  return (
    <Section
      title="Who did what"
      note={unseen > 0 ? `${formatCount(unseen)} earlier entries are left out.` : undefined}
    >
      <Table
        kind="decisions"
        headings={['When', 'Who', 'What', 'Detail']}
        rows={decisions.map((decision) => [
          formatTime(decision.at),
          decision.actor,
          `${decision.action} ${subjectOf(decision)}`,
          decision.reason ?? (decision.source === null ? '' : `from ${decision.source}`),
        ])}
      />
    </Section>
  );
}

function subjectOf({ planId, bills }: Decision): string {
  if (bills !== null) return plural(bills, 'bill');
  return planId === null ? 'the run' : `plan ${planId}`;
}
