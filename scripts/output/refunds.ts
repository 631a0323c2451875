import { formatMoney } from '../../core/domain/money.js';
import {
  REFUND_STATUSES,
  type RefundStatus,
  WHOLE,
  givesMoneyBack,
} from '../../core/domain/refund.js';
import { type RefundPreview, type RefundReport, runArguments } from '../../core/index.js';
import { formatCount, plural } from './format.js';
import { tableLines } from './table.js';

const EFFECTS: Record<RefundPreview['effects'][number]['kind'], string> = {
  refund: 'Refund',
  refund_again: 'Refund again, after a refund that failed',
  refund_if_paid: 'Refund if the payment in flight succeeds',
  stop: 'Stop collecting',
  refunded: 'Leave: already refunded',
  disputed: 'Leave: disputed',
  unpaid: 'Leave: never paid',
};

const MEANINGS: Record<RefundStatus, string> = {
  waiting: 'sent by itself once it can be',
  unknown: 'no answer yet; it is being settled',
  pending: 'on its way; Stripe has not finished it',
  succeeded: '',
  failed: 'run the command again to ask again',
  dropped: 'not to be refunded',
  stopped: 'run the command again to go on',
  held: 'see why below; ask again, with --in-addition-to if it is a different refund, or give --drop-held',
};

export function previewLines(preview: RefundPreview): string[] {
  const { series, period, effects, earlier } = preview;
  const rows = Object.entries(EFFECTS).flatMap(([effect, label]) =>
    effects
      .filter(({ kind }) => kind === effect)
      .map((total) => [label, formatCount(total.count), formatMoney(total)]),
  );
  return [
    `Refunds for ${series} ${period}`,
    ...tableLines(['', 'Bills', 'Amount'], rows, ['Bills', 'Amount']),
    ...earlierLines(earlier),
    '',
    ...preview.paidElsewhere.map(elsewhereLine),
    consequenceOf(preview),
  ];
}

function earlierLines(earlier: RefundPreview['earlier']): string[] {
  if (earlier.length === 0) return [];
  const rows = earlier.map((refund) => [
    refund.customer,
    new Date(refund.createdAtMs).toISOString().slice(0, 10),
    formatMoney(refund),
    refund.key === null ? 'outside billonce' : 'by billonce',
    refund.id,
  ]);
  const heads = ['Customer', 'Date', 'Amount', 'Made', 'Refund'];
  return ['', 'Earlier refunds', ...tableLines(heads, rows, ['Amount'])];
}

function elsewhereLine(paid: RefundPreview['paidElsewhere'][number]): string {
  const name = paid.reference ?? paid.customer;
  return `Another run collected ${formatMoney(paid)} for ${name}. To refund that: billonce refund ${runArguments(paid)} ${name}`;
}

function consequenceOf({ customers, part }: RefundPreview): string {
  if (part !== WHOLE) {
    return `This is partial refund ${part} of the bill, and is made once. A further one needs --part ${part + 1}.`;
  }
  return customers === 'all'
    ? 'The run is cancelled, and whatever it has collected by then is refunded. The right file can then be run for the same period.'
    : 'No rerun charges these invoices again, unless they are reopened.';
}

export function questionFor({ effects }: RefundPreview): string {
  const refunds = effects.filter(givesMoneyBack);
  const totals = new Map<string, number>();
  for (const { currency, amountMinor } of refunds) {
    totals.set(currency, (totals.get(currency) ?? 0) + amountMinor);
  }
  const count = refunds.reduce((sum, total) => sum + total.count, 0);
  if (count === 0) return 'Nothing new would be refunded. Go ahead anyway?';
  const sums = [...totals].map(([currency, amountMinor]) => formatMoney({ amountMinor, currency }));
  return `Make ${plural(count, 'refund')}, of ${sums.join(' + ')}? This cannot be undone.`;
}

export function reportLines({
  series,
  period,
  counts,
  totals,
  exceptions,
}: RefundReport): string[] {
  const rows = REFUND_STATUSES.filter((status) => status in counts).map((status) => [
    status,
    formatCount(counts[status] ?? 0),
    Object.entries(totals)
      .flatMap(([currency, { [status]: amountMinor }]) =>
        amountMinor === undefined ? [] : formatMoney({ amountMinor, currency }),
      )
      .join(' + '),
    MEANINGS[status],
  ]);
  if (rows.length === 0) return [`${series} ${period}: no refunds.`];
  const details = exceptions.map((refund) => [
    refund.customer,
    refund.status,
    formatMoney(refund),
    refund.detail ?? refund.stripeRefund ?? '',
  ]);
  return [
    `Refunds for ${series} ${period}`,
    ...tableLines(['Status', 'Refunds', 'Amount', ''], rows, ['Refunds', 'Amount']),
    ...(details.length === 0
      ? []
      : ['', ...tableLines(['Customer', 'Status', 'Amount', 'Why'], details, ['Amount'])]),
  ];
}
