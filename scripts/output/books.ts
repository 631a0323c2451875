import { formatMoney } from '../../core/domain/money.js';
import {
  type Books,
  type BooksBalance,
  type BooksLine,
  type BooksPayout,
  type BooksTotals,
  unsettledIn,
} from '../../core/index.js';
import { formatCount, formatTime } from './format.js';
import { printTable } from './table.js';
import { print } from './terminal.js';

const ORIGINS = { billonce: '', other: ", not billonce's", account: '' };
const CONTENTS = {
  ties: 'add up',
  differs: 'DO NOT ADD UP',
  unchecked: 'not yet listed',
  not_itemised: 'not itemised',
};

export function printBooks(books: Books): void {
  print(`Books from ${books.from} to ${books.to}, in ${books.timeZone}`, 'bold');
  for (const [currency, totals] of Object.entries(books.totals)) {
    const balance = books.balances[currency];
    if (balance) printStatement(currency, totals, balance);
    printLines(books.lines.filter((line) => line.currency === currency));
    printPayouts(books.payouts.filter((payout) => payout.currency === currency));
  }
  if (books.otherBalances.length > 0) {
    print();
    print("In Stripe's other balances, and in no total", 'bold');
    printLines(
      books.otherBalances.map((line) => ({
        ...line,
        label: `${line.balanceType}: ${line.category}`,
      })),
    );
  }
  print();
  printVerdict(books, print);
}

function printStatement(currency: string, totals: BooksTotals, balance: BooksBalance): void {
  const figures: [string, number][] = [
    ['Gross', totals.gross],
    ['Fees, before tax', totals.taxOnFees - totals.fees],
    ['Tax on fees', -totals.taxOnFees],
    ['Refunds', -totals.refunds],
    ['Disputes', -totals.disputes],
    ['Other', totals.other],
    ['Net', totals.net],
    ['Opening balance', balance.opening],
    ['Payouts', -totals.payouts],
    ['Closing balance', balance.closing],
  ];
  if (balance.stripeClosing !== null) figures.push(["By Stripe's balance", balance.stripeClosing]);
  print();
  printTable(
    [`Settled in ${currency.toUpperCase()}`, 'Amount'],
    figures.map(([label, amountMinor]) => [label, formatMoney({ amountMinor, currency })]),
    ['Amount'],
  );
}

function printLines(lines: BooksLine[]): void {
  if (lines.length === 0) return;
  const headings = ['Movement', 'Count', 'Amount', 'Fees', 'Net', 'Billed'];
  const rows = lines.map(({ currency, billed, rate, ...line }) => [
    line.label + ORIGINS[line.origin],
    formatCount(line.count),
    ...[line.amountMinor, -line.feeMinor, line.netMinor].map((amountMinor) =>
      formatMoney({ amountMinor, currency }),
    ),
    billed ? `${formatMoney(billed)} at ${rate ?? 'no rate'}` : '',
  ]);
  const shown = lines.some(({ billed }) => billed) ? headings.length : -1;
  print();
  printTable(
    headings.slice(0, shown),
    rows.map((row) => row.slice(0, shown)),
    ['Count', 'Amount', 'Fees', 'Net'],
  );
}

function printPayouts(payouts: BooksPayout[]): void {
  if (payouts.length === 0) return;
  const rows = payouts.map((payout) => [
    payout.id,
    payout.date,
    payout.arrivalDate,
    formatMoney(payout),
    payout.status.replace('_', ' '),
    CONTENTS[payout.proof],
  ]);
  print();
  printTable(['Payout', 'Made', 'At the bank', 'Amount', 'Status', 'Contents'], rows, ['Amount']);
}

/** An export says this too, away from its file. */
export function printVerdict(books: Books, write: typeof print): void {
  const { copy, balances, differences } = books;
  for (const note of unsettledIn(books)) write(note, 'yellow');
  for (const { detail } of differences) write(detail, 'red');
  if (copy.copiedAt === null || !copy.isComplete) {
    write("The ledger's copy of Stripe is unfinished. Run this without --no-refresh.", 'yellow');
    return;
  }
  const asOf = `${formatTime(copy.copiedAt)} UTC`;
  if (!copy.coversDates) write(`These dates had not ended by ${asOf}, so more may come.`, 'yellow');
  const unchecked = Object.keys(balances).filter((code) => balances[code]?.proof === 'unchecked');
  if (unchecked.length > 0) {
    const codes = unchecked.join(', ').toUpperCase();
    write(`The balance in ${codes} kept moving, and is not checked. Try again later.`, 'yellow');
  } else if (differences.length === 0) {
    write(`The books tie to Stripe's balance as of ${asOf}.`, 'green');
  }
}
