import { formatMoney } from '../../core/domain/money.js';
import { STATUSES, type Totals } from '../../core/domain/statuses.js';
import {
  type RunStatus,
  type StatusDetails,
  WORTH_A_LOOK,
  runArguments,
} from '../../core/index.js';
import { ExitCode } from '../exit-code.js';
import { formatCount, formatDuration } from './format.js';
import { billsStillCancelling, nextSteps } from './next-steps.js';
import { tableLines } from './table.js';
import { print, printJson } from './terminal.js';

export type ShownStatus = RunStatus & Partial<StatusDetails>;

export function reportStatus(status: RunStatus, json: boolean | undefined): void {
  if (json) printJson(status);
  else for (const line of [...summaryLines(status), '', ...nextSteps(status)]) print(line);
  if (status.personNeeded) process.exitCode = ExitCode.personNeeded;
}

/** The status without the next steps. */
export function summaryLines(status: ShownStatus): string[] {
  return paragraphs([
    [heading(status)],
    totalsLines(status),
    detailLines(status),
    exceptionLines(status),
  ]);
}

export function stateOf(status: RunStatus): string {
  if (status.stall && status.state === 'active') return 'active, but stalled';
  return billsStillCancelling(status) > 0 ? `${status.state}, still cancelling` : status.state;
}

function paragraphs(parts: string[][]): string[] {
  return parts
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}

function heading(status: RunStatus): string {
  const { series, period, reason } = status;
  return `${series} ${period}: ${stateOf(status)}${reason === null ? '' : ` (${reason})`}`;
}

export function totalsLines({ counts, totals }: Totals): string[] {
  const currencies = Object.keys(totals);
  const headings = ['Bills', ...currencies.map((currency) => currency.toUpperCase())];
  const rows = STATUSES.filter((status) => counts[status]).map((status) => [
    status,
    formatCount(counts[status] ?? 0),
    ...currencies.map((currency) => {
      const amountMinor = totals[currency]?.[status];
      return amountMinor === undefined ? '' : formatMoney({ amountMinor, currency }).slice(0, -4);
    }),
  ]);
  return tableLines(['Status', ...headings], rows, headings);
}

function detailLines({ pace, refunded = {}, vault }: ShownStatus): string[] {
  const refunds = Object.entries(refunded).map(([currency, amountMinor]) =>
    formatMoney({ amountMinor, currency }),
  );
  const spends = Object.entries(vault?.caps ?? {}).map(([currency, capMinor]) => {
    const spent = formatMoney({ amountMinor: vault?.spent[currency] ?? 0, currency }).slice(0, -4);
    return `${spent} of ${formatMoney({ amountMinor: capMinor, currency })}`;
  });
  return [
    pace &&
      `Rate: ${pace.billsPerSecond.toFixed(1)} bills a second, ${formatDuration(pace.secondsLeft)} left`,
    refunds.length > 0 && `Refunded: ${refunds.join(', ')}`,
    spends.length > 0 &&
      `Vault: spent ${spends.join(', ')}${vault?.open ? '' : '; its key is closed'}`,
  ].filter((line) => typeof line === 'string');
}

function firstOf([first = '', ...rest]: string[]): string {
  return rest.length > 0 ? `${first} +${rest.length}` : first;
}

function exceptionLines(status: RunStatus): string[] {
  const { exceptions, counts } = status;
  // Most pending and unknown bills are only queued, or in flight.
  const troubled = WORTH_A_LOOK.filter((name) => name !== 'pending' && name !== 'unknown');
  const count = troubled.reduce((sum, name) => sum + (counts[name] ?? 0), 0);
  const unseen =
    count - exceptions.filter((bill) => troubled.some((name) => name === bill.status)).length;
  const hasReferences = exceptions.some(({ references }) => references.length > 0);
  const rows = exceptions.map((bill) => [
    bill.customer,
    ...(hasReferences ? [firstOf(bill.references)] : []),
    formatMoney(bill),
    bill.status,
    bill.reason ?? '',
  ]);
  const headings = [
    'Customer',
    ...(hasReferences ? ['Invoice'] : []),
    'Amount',
    'Status',
    'Reason',
  ];
  const lines = rows.length > 0 ? tableLines(headings, rows, ['Amount']) : [];
  if (unseen <= 0) return lines;
  const filter = troubled.filter((name) => counts[name]).join(',');
  const report = `billonce report ${runArguments(status)} --status ${filter}`;
  return [...lines, `  ${formatCount(unseen)} more not shown. To list them all: ${report}`];
}
