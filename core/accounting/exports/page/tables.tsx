import type { VNode } from 'preact';
import { formatMoney } from '../../../domain/money.js';
import { formatCount } from '../../../platform/counts.js';
import { bareAmount } from '../../../reports/page/figures.js';
import { Section, Table } from '../../../reports/page/parts.js';
import type { Books, BooksLine, BooksPayout } from '../../types.js';
import { AGES, type Aging } from '../receivables.js';

const MOST_PAYOUTS = 100;

const CONTENTS: Record<BooksPayout['proof'], string> = {
  ties: 'Add up',
  differs: 'Do not add up',
  unchecked: 'Not yet listed',
  not_itemised: 'Not itemised',
};

interface MovementsProps {
  title: string;
  note: string;
  lines: BooksLine[];
}

export function Movements({ title, note, lines }: MovementsProps): VNode | null {
  if (lines.length === 0) return null;
  const isAnyConverted = lines.some(({ billed }) => billed);
  const numeric = ['Count', 'Amount', 'Fees', 'Net', ...(isAnyConverted ? ['Billed', 'Rate'] : [])];
  const rows = lines.map(({ currency, billed, rate, ...line }) => [
    line.origin === 'other' ? `${line.label} outside billonce` : line.label,
    formatCount(line.count),
    ...[line.amountMinor, -line.feeMinor, line.netMinor].map((amountMinor) =>
      bareAmount(amountMinor, currency),
    ),
    ...(isAnyConverted ? [billed ? formatMoney(billed) : '', rate?.toString() ?? ''] : []),
  ]);
  return (
    <Section title={title} note={note}>
      <Table headings={['Movement', ...numeric]} rows={rows} numeric={numeric} />
    </Section>
  );
}

export function Payouts({ payouts }: Books): VNode {
  if (payouts.length === 0) return <Section title="Payouts" note="None was made on these dates." />;
  const rows = payouts
    .slice(-MOST_PAYOUTS)
    .map((payout) => [
      payout.date,
      payout.arrivalDate,
      formatMoney(payout),
      [payout.status, payout.failure ?? []].flat().join(': ').replaceAll('_', ' '),
      CONTENTS[payout.proof],
      payout.id,
    ]);
  const note =
    payouts.length > MOST_PAYOUTS
      ? `The last ${MOST_PAYOUTS} of ${formatCount(payouts.length)}. Each is checked, and any difference is named above.`
      : 'Each automatic payout is checked against the transactions in it.';
  const headings = ['Made', 'At the bank', 'Amount', 'Status', 'Contents', 'Payout'];
  return (
    <Section title="Payouts" note={note}>
      <Table headings={headings} rows={rows} numeric={['Amount']} kind="unbroken" />
    </Section>
  );
}

export function Receivables({ aging, to }: { aging: Aging; to: string }): VNode {
  const title = 'Still owed';
  const rows = Object.entries(aging).map(([currency, amounts]) => [
    currency.toUpperCase(),
    ...[amounts.reduce((sum, each) => sum + each), ...amounts].map((amountMinor) =>
      bareAmount(amountMinor, currency),
    ),
  ]);
  if (rows.length === 0) return <Section title={title} note={`Nothing, at the end of ${to}.`} />;
  const numeric = ['Total', ...AGES];
  const note = `At the end of ${to}, by days overdue, in the currency billed. A bank debit counts until it has succeeded.`;
  return (
    <Section title={title} note={note}>
      <Table headings={['Currency', ...numeric]} rows={rows} numeric={numeric} />
    </Section>
  );
}
