import pMap from 'p-map';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import { amountProblem, formatMoney, parseMoney } from '../domain/money.js';
import { type SeenRefund, WHOLE } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { RESTORED, haltForApproval } from '../ledger/runs.js';
import { Refusal } from '../platform/errors.js';
import { earliestPaymentMs, matchPayments } from '../reconciliation/match-payments.js';
import { refreshReversals } from '../reconciliation/refresh-bill.js';
import { searchStripe } from '../reconciliation/search-stripe.js';
import { findOwnedRun } from '../runs/owning-workflow.js';
import { requireRun } from '../runs/run-status.js';
import { suspectedDuplicate } from './duplicates.js';
import type { PartialTerms, RefundScope } from './requests.js';
import {
  type ChosenBill,
  type Effect,
  type RunningTotal,
  chosenBills,
  tallyEffects,
} from './views.js';

export interface PartialRefund {
  /** In major units, as it was typed. Without it, all that is left is refunded. */
  amount?: string;
  /** Which of the bill's partial refunds this is. The first, unless given. */
  part?: number;
  /** Stripe's ids of refunds made outside billonce, which this partial refund is not. */
  inAdditionTo?: string[];
}

export interface RefundRequest extends RunName, PartialRefund {
  /** None means the whole period. */
  customers: string[];
}

export interface EarlierRefund extends SeenRefund {
  customer: string;
  currency: string;
}

export interface RefundEffects extends PartialTerms {
  /** What Stripe has refunded of the named customers' payments, whoever asked for it. */
  earlier: EarlierRefund[];
  effects: RunningTotal<Effect>[];
}

/** Checks a request and says what it would do. It records what Stripe proves, and moves no money. */
export async function previewRefunds(
  context: Context,
  request: RefundRequest,
): Promise<RefundEffects & { scope: RefundScope }> {
  const { database } = context;
  const { amount, part = amount === undefined ? WHOLE : 1 } = request;
  const customers = [...new Set(request.customers)];
  if (amount === undefined && part !== WHOLE) throw new Refusal('--part needs --amount.');
  if (amount === undefined && request.inAdditionTo?.length) {
    throw new Refusal('--in-addition-to needs --amount.');
  }
  if (amount !== undefined && customers.length !== 1) {
    throw new Refusal('--amount refunds a part of one bill. Name exactly one customer.');
  }
  const run = await requireRun(database, request);
  const scope = { run, part, customers: customers.length > 0 ? customers : null };
  await matchForgottenPayments(context, run);

  const bills = await requireBills(context, scope);
  const listed = await pMap(bills, ({ key }) => refreshReversals(context, key), {
    concurrency: LOOKS_AT_ONCE,
  });
  const [bill] = amount === undefined ? [] : await chosenBills(database, scope);
  const earlier = bills.flatMap(({ customer, currency }, index) =>
    (listed[index]?.refunds ?? [])
      .filter(({ status }) => status !== 'failed')
      .map((refund) => ({ ...refund, customer, currency })),
  );
  const terms: PartialTerms = bill
    ? partialTerms(bill, request, part, earlier)
    : { inAdditionTo: [] };
  const effects = await tallyEffects(database, scope, terms.amountMinor);
  return { scope, ...terms, earlier, effects };
}

export async function requireBills(
  { database }: Pick<Context, 'database'>,
  scope: RefundScope,
): Promise<ChosenBill[]> {
  if (scope.customers === null) return [];
  const bills = await chosenBills(database, scope);
  const found = new Set(bills.map(({ customer }) => customer));
  const missing = scope.customers.filter((customer) => !found.has(customer));
  if (missing.length === 0) return bills;
  throw new Refusal(
    `These have no bill for ${scope.run.period} in series ${scope.run.series}, so nothing was done. ` +
      'Name each customer by its Stripe id:',
    missing,
    'not_found',
  );
}

/** Another amount under the same part is more likely a correction than a second refund. */
export function refuseOtherAmount(
  bill: ChosenBill,
  part: number,
  amountMinor: number,
  earlierMinor = bill.askedMinor,
): void {
  if (earlierMinor === null || earlierMinor === amountMinor) return;
  const earlier = formatMoney({ amountMinor: earlierMinor, currency: bill.currency });
  throw new Refusal(
    `${bill.customer} already has a partial refund of ${earlier} for this period. ` +
      `To give a further one, add --part ${part + 1}.`,
  );
}

/** A ledger that was restored from a backup may list a paid bill as unpaid. */
async function matchForgottenPayments(context: Context, name: RunName): Promise<void> {
  const { database, gateway } = context;
  const run = await findOwnedRun(database, name);
  if (run === undefined || run.verifiedIn === run.incarnation) return;
  await searchStripe(database, gateway, earliestPaymentMs(run));
  await matchPayments(context, run, {
    unpaid: 'leave',
    onPaying: async () => {
      if (run.verifiedIn !== null) await haltForApproval(database, run, RESTORED);
    },
  });
}

function partialTerms(
  bill: ChosenBill,
  { amount = '', inAdditionTo: named = [] }: RefundRequest,
  part: number,
  live: SeenRefund[],
): PartialTerms {
  const unknown = named.filter((id) => !live.some((refund) => refund.id === id));
  if (unknown.length > 0) {
    throw new Refusal(`--in-addition-to: this payment has no refund ${unknown.join(' or ')}.`);
  }
  const inAdditionTo = [...new Set([...bill.inAdditionTo, ...named])];
  const amountMinor = partialAmount(bill, amount, part, live);
  const asked = { part, amountMinor, currency: bill.currency, inAdditionTo };
  const isMade = live.some(({ key }) => key === bill.refundKey);
  const duplicate = !isMade && suspectedDuplicate(asked, live);
  if (duplicate) {
    throw new Refusal(
      `${duplicate.reason}. If this is a different refund, add --in-addition-to ${duplicate.ids}`,
    );
  }
  return { amountMinor, inAdditionTo };
}

function partialAmount(bill: ChosenBill, text: string, part: number, live: SeenRefund[]): number {
  const money = parseMoney(text, bill.currency);
  if ('problem' in money) throw new Refusal(`--amount: ${money.problem}.`);
  const problem = money.amountMinor > 0 ? amountProblem(money) : 'it must be above zero';
  if (problem) throw new Refusal(`--amount: ${problem}.`);

  const earlierMinor =
    live.find(({ key }) => key === bill.refundKey)?.amountMinor ?? bill.askedMinor;
  refuseOtherAmount(bill, part, money.amountMinor, earlierMinor);
  if (earlierMinor !== null) return earlierMinor;

  if (bill.status !== 'paid' && bill.status !== 'processing' && bill.status !== 'unknown') {
    throw new Refusal(`The bill of ${bill.customer} is ${bill.status}: no part can be refunded.`);
  }
  const goneMinor = live.reduce((sum, { amountMinor }) => sum + amountMinor, bill.promisedMinor);
  const left = { ...money, amountMinor: Math.max(bill.amountMinor - goneMinor, 0) };
  if (money.amountMinor <= left.amountMinor) return money.amountMinor;
  throw new Refusal(
    `${formatMoney(money)} is more than the ${formatMoney(left)} that is left of this payment.`,
    live.map((refund) => `${refund.id} has refunded ${formatMoney({ ...money, ...refund })}`),
  );
}
