import type { VNode } from 'preact';
import { formatMoney } from '../../../domain/money.js';
import { bareAmount } from '../../../reports/page/figures.js';
import { Bar, Section } from '../../../reports/page/parts.js';
import { totalsOf } from '../../categories.js';
import type { BooksBalance, BooksLine, BooksTotals } from '../../types.js';

export interface Statement {
  currency: string;
  totals: BooksTotals;
  balance: BooksBalance;
  lines: BooksLine[];
}

/** A step with no amount is the sum so far. */
type Step = [label: string, tone: string, amountMinor?: number];

function stepsOf({ totals, balance, lines }: Statement): Step[] {
  const { gross } = totalsOf(lines.filter(({ origin }) => origin === 'billonce'));
  const steps: Step[] = [
    ['Billed and paid', 'paid', gross],
    ['Payments outside billonce', 'paid', totals.gross - gross],
    ['Refunds', 'refunded', -totals.refunds],
    ['Disputes', 'disputed', -totals.disputes],
    ['Fees', 'needs_customer', totals.taxOnFees - totals.fees],
    ['Tax on fees', 'needs_customer', -totals.taxOnFees],
    ['Other activity', 'retrying', totals.other],
    ['Net', 'processing'],
    ['In Stripe at the start', 'cancelled', balance.opening],
    ['In Stripe at the end', 'cancelled', -balance.closing],
    ['On its way to the bank', 'pending', -balance.inTransit],
    ['Banked', 'processing'],
  ];
  return steps.filter(([, , amountMinor], index) => index === 0 || amountMinor !== 0);
}

/** A waterfall: each bar starts where the one above it ends. */
export function BilledToBanked(statement: Statement): VNode {
  const { currency, lines } = statement;
  let level = 0;
  const bars = stepsOf(statement).map(([label, tone, amountMinor]) => {
    const start = amountMinor === undefined ? 0 : level;
    level += amountMinor ?? 0;
    return { label, tone, start, end: level, isSum: amountMinor === undefined };
  });
  const least = Math.min(0, ...bars.map(({ end }) => end));
  const most = Math.max(0, ...bars.map(({ end }) => end));
  const converted = lines.flatMap(({ category, origin, billed }) =>
    category === 'charge' && origin === 'billonce' && billed ? formatMoney(billed) : [],
  );
  const code = currency.toUpperCase();
  return (
    <Section
      title={`From billed to banked · ${code}`}
      note={converted.length > 0 ? `With ${converted.join(', ')} converted to ${code}.` : undefined}
    >
      <div class="steps">
        {bars.map(({ label, tone, start, end, isSum }) => {
          const weight = isSum ? 'sum' : '';
          return (
            <>
              <span class={weight}>{label}</span>
              <span class={weight}>
                <Bar
                  whole={(most - least) * 1.005}
                  parts={[
                    ['blank', Math.min(start, end) - least],
                    [tone, Math.abs(end - start)],
                  ]}
                />
              </span>
              <span class={`number ${weight}`}>{bareAmount(end - start, currency)}</span>
            </>
          );
        })}
      </div>
    </Section>
  );
}
