import type { VNode } from 'preact';
import { type Status, sumOf } from '../../domain/statuses.js';
import { formatCount, plural } from '../../platform/counts.js';
import { plain } from '../../platform/inert-text.js';
import type { Overview } from '../overview.js';
import { STATUS_NAMES, share } from './figures.js';
import { Bar, Section, Swatch } from './parts.js';

export function Outcomes({ counts }: Pick<Overview, 'counts'>): VNode {
  const total = sumOf(counts);
  const outcomes = (Object.keys(STATUS_NAMES) as Status[])
    .map((status) => ({ status, bills: counts[status] ?? 0 }))
    .filter(({ bills }) => bills > 0);
  const most = Math.max(...Object.values(counts));
  return (
    <Section title="Outcomes" note={`Where each of ${plural(total, 'bill')} stands.`}>
      <div class="bars">
        {outcomes.map(({ status, bills }) => (
          <>
            <span>{STATUS_NAMES[status]}</span>
            <Bar whole={most} parts={[[status, bills]]} />
            <b class="number">{formatCount(bills)}</b>
            <span class="number note">{share(bills, total)}</span>
          </>
        ))}
      </div>
    </Section>
  );
}

export function Declines({ declines }: Overview): VNode {
  const title = 'Decline reasons';
  if (declines.length === 0) return <Section title={title} note="No payment was declined." />;
  const total = declines.reduce((sum, { bills }) => sum + bills, 0);
  const paidSince = declines.reduce((sum, { recovered }) => sum + recovered, 0);
  const most = Math.max(...declines.map(({ bills }) => bills));
  return (
    <Section title={title} note={`${plural(total, 'bill')} declined, by first reason.`}>
      <div class="bars">
        {declines.map(({ code, bills, recovered }) => (
          <>
            <span>{plain(code ?? 'all others').replaceAll('_', ' ')}</span>
            <Bar
              whole={most}
              parts={[
                ['paid', recovered],
                ['needs_customer', bills - recovered],
              ]}
            />
            <b class="number">{formatCount(bills)}</b>
            <span class="number note">{share(bills, total)}</span>
          </>
        ))}
      </div>
      <p class="legend">
        <span>
          <Swatch tone="paid" /> {formatCount(paidSince)} paid since
        </span>
        <span>
          <Swatch tone="needs_customer" /> {formatCount(total - paidSince)} unpaid
        </span>
      </p>
    </Section>
  );
}
