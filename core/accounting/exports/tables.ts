import type { ExportTable } from '../../domain/journals.js';
import { majorUnits } from '../../domain/money.js';
import type { Transaction } from '../../platform/database.js';
import { csvLines } from '../../reports/exports.js';
import type { DateRange } from '../date-range.js';
import { type BookedTransaction, listTransactions } from '../transactions.js';
import { type Application, listApplications } from './cash-application.js';
import { AGES, type Receivable, listReceivables } from './receivables.js';

type Columns<Item> = Record<string, (item: Item) => string | null | undefined>;

/** These hold billonce's own numbers, and never a user's text. */
const AMOUNT_COLUMNS = ['amount', 'fee', 'tax_on_fee', 'net', 'billed_amount'];

const yesOrNo = (value: boolean): string => (value ? 'yes' : 'no');

const TRANSACTIONS: Columns<BookedTransaction> = {
  date: ({ date }) => date,
  category: ({ category }) => category,
  origin: ({ origin }) => origin,
  currency: ({ currency }) => currency,
  amount: majorUnits,
  fee: ({ feeMinor, currency }) => majorUnits({ amountMinor: feeMinor, currency }),
  tax_on_fee: ({ taxMinor, currency }) => majorUnits({ amountMinor: taxMinor, currency }),
  net: ({ netMinor, currency }) => majorUnits({ amountMinor: netMinor, currency }),
  billed_amount: ({ billed }) => billed && majorUnits(billed),
  billed_currency: ({ billed }) => billed?.currency,
  rate: ({ rate }) => rate?.toString(),
  invoices: ({ bill, refundedInvoice }) =>
    bill?.invoices
      .filter(({ hash }) => hash === (refundedInvoice ?? hash))
      .flatMap(({ reference }) => reference ?? [])
      .join(', '),
  customer: ({ bill }) => bill?.customer,
  name: ({ bill }) => bill?.name,
  series: ({ bill }) => bill?.series,
  period: ({ bill }) => bill?.period,
  payout: ({ payout }) => payout,
  pending: ({ isPending }) => yesOrNo(isPending),
  transaction: ({ id }) => id,
  source: ({ source }) => source,
  payment_intent: ({ paymentIntent }) => paymentIntent,
  description: ({ description }) => description,
};

const CASH_APPLICATION: Columns<Application> = {
  date: ({ transaction }) => transaction.date,
  category: ({ transaction }) => transaction.category,
  reference: ({ reference }) => reference,
  amount: majorUnits,
  currency: ({ currency }) => currency,
  customer: ({ transaction }) => transaction.bill?.customer,
  name: ({ transaction }) => transaction.bill?.name,
  issue_date: ({ issuedOn }) => issuedOn,
  due_date: ({ dueOn }) => dueOn,
  source_id: ({ sourceId }) => sourceId,
  series: ({ transaction }) => transaction.bill?.series,
  period: ({ transaction }) => transaction.bill?.period,
  payout: ({ transaction }) => transaction.payout,
  pending: ({ transaction }) => yesOrNo(transaction.isPending),
  transaction: ({ transaction }) => transaction.id,
  payment_intent: ({ transaction }) => transaction.paymentIntent,
};

const RECEIVABLES: Columns<Receivable> = {
  customer: ({ customer }) => customer,
  name: ({ name }) => name,
  reference: ({ reference }) => reference,
  amount: majorUnits,
  currency: ({ currency }) => currency,
  days_overdue: ({ daysOverdue }) => String(daysOverdue),
  age: ({ age }) => AGES[age],
  status: ({ status }) => status,
  issue_date: ({ issuedOn }) => issuedOn,
  due_date: ({ dueOn }) => dueOn,
  series: ({ series }) => series,
  period: ({ period }) => period,
};

/** The file in pieces, a page of rows at a time. */
export function csvTable(
  table: ExportTable,
  snapshot: Transaction,
  range: DateRange,
): AsyncGenerator<string> {
  switch (table) {
    case 'transactions':
      return csvOf(TRANSACTIONS, listTransactions(snapshot, range));
    case 'cash-application':
      return csvOf(CASH_APPLICATION, listApplications(snapshot, range));
    case 'receivables':
      return csvOf(RECEIVABLES, listReceivables(snapshot, range));
  }
}

async function* csvOf<Item>(
  columns: Columns<Item>,
  pages: AsyncIterable<Item[]>,
): AsyncGenerator<string> {
  const [names, cells] = [Object.keys(columns), Object.values(columns)];
  yield csvLines([names]);
  for await (const page of pages) {
    const rows = page.map((item) => cells.map((cellOf) => cellOf(item)));
    yield csvLines(rows, names, AMOUNT_COLUMNS);
  }
}
