import { formatMoney } from '../../core/domain/money.js';
import { type ReleasePreview, runArguments } from '../../core/index.js';
import { formatCount, plural } from './format.js';
import { tableLines } from './table.js';

export function releaseLines(preview: ReleasePreview): string[] {
  const { bills, sums } = preview;
  const count = sums.reduce((total, sum) => total + sum.bills, 0);
  const rows = bills.map((bill) => [
    bill.customer,
    bill.references.join(', '),
    formatMoney(bill),
    bill.reason ?? '',
  ]);
  const report = `billonce report ${runArguments(preview)} --status held`;
  return [
    ...tableLines(['Customer', 'Invoices', 'Amount', 'Why it is held'], rows, ['Amount']),
    ...(count > rows.length ? [`  and ${formatCount(count - rows.length)} more: ${report}`] : []),
    `${plural(count, 'held bill')} would be charged ${sums.map(formatMoney).join(' + ')}.`,
  ];
}
