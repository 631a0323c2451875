import { scaleLinear, scaleUtc } from 'd3-scale';
import type { VNode } from 'preact';
import { sumOf } from '../../domain/statuses.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../platform/duration.js';
import type { Overview } from '../overview.js';
import { formatTime } from '../wording.js';
import { currenciesOf } from './figures.js';
import { Section, Swatch } from './parts.js';

const BOX = { width: 920, height: 190, left: 44, right: 890, top: 8, bottom: 164 };
/** As many as the style has colours for. */
const MOST_LINES = 5;
const TITLE = 'Collection over time';

export function CollectionOverTime(overview: Overview): VNode {
  const { collections, totals } = overview;
  const [first, last] = [collections[0]?.at, collections.at(-1)?.at];
  if (!first || !last) return <Section title={TITLE} note="Nothing has been collected." />;

  const spanMs = Math.max(last.getTime() - first.getTime(), 5 * SECOND_MS);
  const x = scaleUtc(
    [first.getTime() - spanMs / 50, first.getTime() + spanMs * 1.02],
    [BOX.left, BOX.right],
  );
  const y = scaleLinear([0, 1], [BOX.bottom, BOX.top]);
  const tickLabel = x.tickFormat(6, tickPattern(spanMs));
  const currencies = currenciesOf(overview).filter((name) => sumOf(totals[name] ?? {}) > 0);
  const drawn = currencies.slice(0, MOST_LINES);

  const stepsOf = (currency: string): string => {
    const plannedMinor = sumOf(totals[currency] ?? {});
    let collectedMinor = 0;
    const steps = collections
      .filter((slice) => slice.currency === currency)
      .map(({ at, amountMinor }) => {
        collectedMinor += amountMinor;
        return `H${x(at).toFixed(1)}V${y(collectedMinor / plannedMinor).toFixed(1)}`;
      });
    return `M${BOX.left} ${BOX.bottom}${steps.join('')}H${BOX.right}`;
  };

  const note = `The share of each currency’s plan that was collected, up to the latest payment at ${formatTime(last)} UTC.`;
  return (
    <Section title={TITLE} note={note}>
      <svg class="chart" viewBox={`0 0 ${BOX.width} ${BOX.height}`} role="img" aria-label={note}>
        {[0, 0.25, 0.5, 0.75, 1].map((level) => (
          <>
            <line x1={BOX.left} x2={BOX.right} y1={y(level)} y2={y(level)} />
            <text x={BOX.left - 8} y={y(level) + 4} text-anchor="end">
              {100 * level}%
            </text>
          </>
        ))}
        {x.ticks(6).map((tick) => (
          <text x={x(tick).toFixed(1)} y={BOX.bottom + 20} text-anchor="middle">
            {tickLabel(tick)}
          </text>
        ))}
        {drawn.map((currency, index) => (
          <path class={`line${index}`} d={stepsOf(currency)} />
        ))}
      </svg>
      <p class="legend">
        {drawn.map((currency, index) => (
          <span>
            <Swatch tone={`line${index}`} /> {currency.toUpperCase()}
          </span>
        ))}
        {currencies.length > drawn.length && <span>The smaller currencies are not drawn.</span>}
      </p>
    </Section>
  );
}

function tickPattern(spanMs: number): string {
  if (spanMs < 10 * MINUTE_MS) return '%H:%M:%S';
  return spanMs < 5 * DAY_MS ? '%-d %b %H:%M' : '%-d %b';
}
