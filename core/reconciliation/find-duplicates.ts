import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import type { Bill } from '../domain/bill.js';
import type { ListedPayment, SuspectedPayment } from '../domain/listed-payment.js';
import type { Run } from '../ledger/runs.js';
import { debtOf, duplicatesOf } from './evidence.js';
import { isPaymentOf } from './matching-rules.js';
import { type PaymentsBesideBill, billsBesidePayments, paymentsBeside } from './other-payments.js';
import type { Difference } from './reconciliations.js';
import { readAgain } from './search-stripe.js';
import { unmatchedOfRun } from './unmatched-payments.js';

const REFERENCES_SHOWN = 5;

/** Payments that no bill holds, and that may have paid what a bill of this run also collects. */
export async function* findDuplicates(context: Context, run: Run): AsyncGenerator<Difference> {
  for (let afterSeq: number | undefined = 0; afterSeq !== undefined;) {
    const bills = await billsBesidePayments(context.database, run, afterSeq);
    const keys = bills.map(({ key }) => key);
    const beside = await paymentsBeside(context.database, keys);
    const found = await pMap(beside, (others) => duplicatesBeside(context, others), {
      concurrency: LOOKS_AT_ONCE,
    });
    yield* found.flat();
    afterSeq = bills.at(-1)?.seq;
  }
}

/** Payments that some ledger made for this run, and that are for no bill of this one. */
export async function* findUnbilled(context: Context, run: Run): AsyncGenerator<Difference> {
  const detail = 'it belongs to this run, but the ledger has no such bill: run its file again';
  for await (const payments of unmatchedOfRun(context.database, run)) {
    const bills = await Promise.all(payments.map((each) => context.bills.read(each.billKey ?? '')));
    for (const [place, payment] of payments.entries()) {
      const bill = bills[place];
      if (!bill || !isPaymentOf(bill, payment)) yield about(payment, 'paid_not_recorded', detail);
    }
  }
}

export function about(
  { customer, id, amountMinor, currency }: ListedPayment,
  kind: Difference['kind'],
  detail: string,
): Difference {
  const payment = { customer: customer ?? '', paymentIntent: id, amountMinor, currency };
  return { ...payment, kind, recorded: false, detail };
}

async function duplicatesBeside(
  { bills, database, gateway }: Context,
  others: PaymentsBesideBill,
): Promise<Difference[]> {
  const bill = await bills.read(others.key);
  if (bill === undefined) return [];
  const among = (payments: ListedPayment[]): SuspectedPayment[] =>
    duplicatesOf(bill, { ...others, payments }).filter(
      ({ payment, match }) =>
        (match !== 'amount' || payment.createdAtMs < (others.untilMs ?? Infinity)) &&
        // Either of the two payments may be the one that was given back.
        bill.refundedMinor < payment.amountMinor - payment.refundedMinor,
    );
  const ids = among(others.payments).map(({ payment }) => payment.id);
  return among(await readAgain(database, gateway, ids)).map((suspect) =>
    about(
      suspect.payment,
      suspect.match === 'invoice' ? 'paid_twice' : 'look_alike',
      `${describe(bill, suspect)}, and the bill is ${bill.status}`,
    ),
  );
}

function describe(bill: Bill, { payment, match, hashes }: SuspectedPayment): string {
  const references = debtOf(bill).invoices.flatMap(({ hash, reference }) =>
    reference && hashes.includes(hash) ? [reference] : [],
  );
  const more = references.length > REFERENCES_SHOWN ? ' and more' : '';
  const debt = references.slice(0, REFERENCES_SHOWN).join(', ') + more || 'this bill';
  const maker = payment.billKey === null ? 'something else' : 'a billonce ledger';
  const relation = { invoice: 'for', reference: 'naming', amount: 'for the amount of' }[match];
  return `made by ${maker}, ${relation} ${debt}`;
}
