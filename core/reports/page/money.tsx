import type { VNode } from 'preact';
import { periodName } from '../../domain/period.js';
import { type ByStatus, STATUSES, type Status } from '../../domain/statuses.js';
import { formatCount } from '../../platform/counts.js';
import type { Overview } from '../overview.js';
import { bareAmount, change, currenciesOf, share, splitOf } from './figures.js';
import { Bar, Section, Table } from './parts.js';

type Sums = Pick<Overview, 'counts' | 'totals' | 'refunded'>;

export function Collected(overview: Sums): VNode {
  return (
    <div class="cards">
      {currenciesOf(overview).map((currency) => {
        const { planned, collected, open, uncollected } = splitOf(overview.totals[currency]);
        const refunded = overview.refunded[currency];
        const amount = (amountMinor: number): string => bareAmount(amountMinor, currency);
        return (
          <section aria-label={`Collected in ${currency.toUpperCase()}`}>
            <p class="kicker">Collected · {currency.toUpperCase()}</p>
            <p class="figure">{amount(collected)}</p>
            <Bar
              whole={planned}
              parts={[
                ['paid', collected],
                ['retrying', open],
                ['cancelled', uncollected],
              ]}
            />
            <p class="note">
              <b>{share(collected, planned)}</b> of {amount(planned)} planned
              {refunded && `; ${amount(refunded)} since refunded`}
            </p>
          </section>
        );
      })}
    </div>
  );
}

export const AMOUNT_HEADINGS = [
  'Planned',
  'Collected',
  'Still open',
  'Not collected',
  'Refunded',
  'Disputed',
];

export const AMOUNTS_NOTE =
  'Collected, still open and not collected add up to planned. Refunds and disputes come out of what was collected.';

/** Each has a currency, and then an amount for each heading. */
export function amountRows(sums: Sums): string[][] {
  return currenciesOf(sums).map((currency) => {
    const totals = sums.totals[currency];
    const { planned, collected, open, uncollected } = splitOf(totals);
    const reversed = [sums.refunded[currency] ?? 0, totals?.disputed ?? 0];
    const amounts = [planned, collected, open, uncollected, ...reversed];
    return [currency.toUpperCase(), ...amounts.map((amount) => bareAmount(amount, currency))];
  });
}

export function Amounts(overview: Sums): VNode {
  return (
    <Section title="Amounts" note={AMOUNTS_NOTE}>
      <Table
        headings={['Currency', ...AMOUNT_HEADINGS]}
        rows={amountRows(overview)}
        numeric={AMOUNT_HEADINGS}
      />
    </Section>
  );
}

const NOT_OWED: readonly Status[] = ['held', 'cancelled', 'skipped', 'refunded'];

/** As a plan counts its last period, so an invoice that was refunded and billed anew counts once. */
function owedOf(byStatus: ByStatus = {}): { owed: number; paid: number } {
  const owed = STATUSES.filter((status) => !NOT_OWED.includes(status));
  return {
    owed: owed.reduce((sum, status) => sum + (byStatus[status] ?? 0), 0),
    paid: byStatus.paid ?? 0,
  };
}

export function SinceLastPeriod(overview: Overview): VNode {
  const { previous, run } = overview;
  const title = 'Change from last period';
  if (!previous) return <Section title={title} note="This is the first period of its series." />;

  const compare = (
    unit: string,
    format: (value: number) => string,
    before: ByStatus | undefined,
    now: ByStatus | undefined,
  ): string[][] =>
    (['owed', 'paid'] as const).map((part) => {
      const [was, is] = [owedOf(before)[part], owedOf(now)[part]];
      return [`${unit} ${part}`, format(was), format(is), change(is, was)];
    });
  const currencies = new Set([...currenciesOf(overview), ...Object.keys(previous.totals)]);
  const rows = [
    ...compare('Bills', formatCount, previous.counts, overview.counts),
    ...[...currencies].flatMap((currency) =>
      compare(
        currency.toUpperCase(),
        (amountMinor) => bareAmount(amountMinor, currency),
        previous.totals[currency],
        overview.totals[currency],
      ),
    ),
  ];
  const numeric = [periodName(previous.period), periodName(run.period), 'Change'];
  return (
    <Section title={title} note="Held, cancelled, skipped and wholly refunded bills are left out.">
      <Table headings={['', ...numeric]} rows={rows} numeric={numeric} />
    </Section>
  );
}
