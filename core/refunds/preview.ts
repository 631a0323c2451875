import pMap from 'p-map';
import {
  type Choice,
  type DetailedBill,
  billsSharing,
  everyInvoiceOf,
  namedBills,
  namedIn,
} from '../collection/chosen-bills.js';
import { chooseBills } from '../collection/names.js';
import { plannedSkips } from '../collection/skip.js';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import { type Money, amountProblem, formatMoney, parseMoney } from '../domain/money.js';
import { FIRST_INVOICE_PART, type SeenRefund, WHOLE } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { RESTORED, haltForApproval } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { earliestPaymentMs, matchPayments } from '../reconciliation/match-payments.js';
import { refreshReversals } from '../reconciliation/refresh-bill.js';
import { searchStripe } from '../reconciliation/search-stripe.js';
import { findOwnedRun } from '../runs/owning-workflow.js';
import { suspectedDuplicate } from './duplicates.js';
import type { PartialTerms, RefundScope } from './requests.js';
import { leftOfInvoice, partialScopeOf, scopesOf } from './scopes.js';
import {
  type Effect,
  type RefundableBill,
  type RunningTotal,
  refundableBill,
  tallyEffects,
  undoneKeys,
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
  /** Customers and invoices. None means the whole period. */
  customers: string[];
}

export interface EarlierRefund extends SeenRefund {
  customer: string;
  currency: string;
}

/** A payment that another run took for a named invoice. Only a refund of that run returns it. */
export interface PaymentElsewhere extends RunName, Money {
  customer: string;
  reference: string | null;
}

export interface RefundEffects extends PartialTerms {
  /** What Stripe has refunded of the named payments, whoever asked for it. */
  earlier: EarlierRefund[];
  effects: RunningTotal<Effect>[];
  paidElsewhere: PaymentElsewhere[];
}

/** Checks a request and says what it would do. It records what Stripe proves, and moves no money. */
export async function previewRefunds(
  context: Context,
  request: RefundRequest,
): Promise<RefundEffects & { choice: Choice; part: number }> {
  const { database } = context;
  const { amount, part = amount === undefined ? WHOLE : 1, inAdditionTo = [] } = request;
  if (amount === undefined && part !== WHOLE) throw new Refusal('--part needs --amount.');
  if (amount !== undefined && new Set(request.customers).size !== 1) {
    throw new Refusal('--amount refunds a part of one bill. Name exactly one customer or invoice.');
  }
  const choice = await chooseBills(database, request, request.customers, { rejectedRows: false });
  await matchForgottenPayments(context, choice.run);

  const bills = (await namedBills(database, choice)).filter(({ setAside }) => !setAside);
  const listed = await pMap(bills, ({ key }) => refreshReversals(context, key), {
    concurrency: LOOKS_AT_ONCE,
  });
  const live = new Map(
    bills.map(({ key }, index) => [
      key,
      (listed[index]?.refunds ?? []).filter(({ status }) => status !== 'failed'),
    ]),
  );
  // Once an invoice has been billed anew, the payment that an undo gave back is no longer the one meant.
  const undone = await undoneKeys(database, [...live.keys()]);
  const rebilled = new Set(
    bills.filter(({ key }) => !undone.includes(key)).map(({ customer }) => customer),
  );
  const meant = bills.filter(
    ({ key, customer }) => !undone.includes(key) || !rebilled.has(customer),
  );
  const earlier = meant.flatMap(({ key, customer, currency }) =>
    (live.get(key) ?? []).map((refund) => ({ ...refund, customer, currency })),
  );
  const unknown = inAdditionTo.filter((id) => !earlier.some((refund) => refund.id === id));

  const scopes =
    amount === undefined
      ? await scopesOf(database, choice)
      : [await partialScopeOf(database, choice, part)];
  if (amount === undefined) await plannedSkips(database, choice, 'bill');
  const partials = scopes.filter((scope) => scope.part !== WHOLE);
  if (partials.length === 0 && inAdditionTo.length > 0) {
    throw new Refusal('--in-addition-to needs --amount, or an invoice that shares its payment.');
  }
  if (unknown.length > 0) {
    throw new Refusal(`--in-addition-to: this payment has no refund ${unknown.join(' or ')}.`);
  }
  const toldApart = new Set(inAdditionTo);
  for (const scope of partials) {
    const bill = await refundableBill(database, scope);
    const seen = live.get(bill.key) ?? [];
    for (const id of bill.inAdditionTo) toldApart.add(id);
    if (amount !== undefined) scope.amountMinor = partialAmount(bill, scope, amount, seen);
    refuseDuplicate(bill, scope, [...toldApart], seen);
  }
  return {
    choice,
    part,
    amountMinor: amount === undefined ? undefined : scopes[0]?.amountMinor,
    inAdditionTo: [...toldApart],
    earlier,
    effects: await effectsOf(database, scopes),
    paidElsewhere: await paymentsElsewhere(database, choice, bills),
  };
}

/** Another amount or invoice under the same part is more likely a correction than a second refund. */
export function refuseOtherTerms(
  bill: RefundableBill,
  { part, amountMinor, invoice }: RefundScope,
  earlierMinor = bill.askedMinor,
): void {
  if (earlierMinor === null) return;
  const isSameInvoice = bill.askedMinor === null || !invoice || invoice === bill.askedInvoice;
  if (earlierMinor === amountMinor && isSameInvoice) return;
  const earlier = formatMoney({ amountMinor: earlierMinor, currency: bill.currency });
  throw new Refusal(
    `${bill.customer} already has a partial refund of ${earlier} on this bill. ` +
      `To give a further one, add --part ${(part ?? WHOLE) + 1}.`,
  );
}

export async function effectsOf(
  database: Queryable,
  scopes: RefundScope[],
): Promise<RunningTotal<Effect>[]> {
  const effects = new Map<string, RunningTotal<Effect>>();
  for (const scope of scopes) {
    for (const effect of await tallyEffects(database, scope)) {
      const id = `${effect.currency} ${effect.kind}`;
      const { count = 0, amountMinor = 0 } = effects.get(id) ?? {};
      effects.set(id, {
        ...effect,
        count: count + effect.count,
        amountMinor: amountMinor + effect.amountMinor,
      });
    }
  }
  return [...effects.values()];
}

async function paymentsElsewhere(
  database: Queryable,
  choice: Choice,
  bills: DetailedBill[],
): Promise<PaymentElsewhere[]> {
  const isNamed = namedIn(choice.targets);
  const named = bills.map((bill) => ({
    customer: bill.customer,
    invoices: everyInvoiceOf(bill).filter((invoice) => isNamed(bill.customer, invoice)),
  }));
  return (await billsSharing(database, choice.run, named))
    .filter(({ bill }) => ['paid', 'processing', 'unknown'].includes(bill.status))
    .flatMap(({ bill: { series, period, customer, currency }, invoices }) =>
      invoices.map(({ reference = null, amountMinor }) => ({
        series,
        period,
        customer,
        reference,
        amountMinor,
        currency,
      })),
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

function refuseDuplicate(
  bill: RefundableBill,
  { part, amountMinor = 0 }: RefundScope,
  inAdditionTo: string[],
  live: SeenRefund[],
): void {
  if (part === null || live.some(({ key }) => key === bill.refundKey)) return;
  const asked = { part, amountMinor, currency: bill.currency, inAdditionTo };
  const duplicate = suspectedDuplicate(asked, live);
  const advice = 'If this is a different refund, add --in-addition-to';
  if (duplicate) throw new Refusal(`${duplicate.reason}. ${advice} ${duplicate.ids}`);

  // An operator may have refunded the invoice by its amount, without naming it.
  const equal = live.find(
    ({ id, key, amountMinor: madeMinor }) =>
      madeMinor === amountMinor &&
      !inAdditionTo.includes(id) &&
      !bill.attributedKeys.includes(key ?? ''),
  );
  if (part < FIRST_INVOICE_PART || equal === undefined) return;
  throw new Refusal(
    `${formatMoney(asked)} of this payment has already been refunded, for no invoice in particular. ` +
      `${advice} ${equal.id}`,
  );
}

function partialAmount(
  bill: RefundableBill,
  scope: RefundScope,
  text: string,
  live: SeenRefund[],
): number {
  const money = parseMoney(text, bill.currency);
  if ('problem' in money) throw new Refusal(`--amount: ${money.problem}.`);
  const problem = money.amountMinor > 0 ? amountProblem(money) : 'it must be above zero';
  if (problem) throw new Refusal(`--amount: ${problem}.`);

  const earlierMinor =
    live.find(({ key }) => key === bill.refundKey)?.amountMinor ?? bill.askedMinor;
  refuseOtherTerms(bill, { ...scope, amountMinor: money.amountMinor }, earlierMinor);
  if (earlierMinor !== null) return earlierMinor;

  if (bill.status !== 'paid' && bill.status !== 'processing' && bill.status !== 'unknown') {
    throw new Refusal(`The bill of ${bill.customer} is ${bill.status}: no part can be refunded.`);
  }
  const leftMinor = Math.max(Math.min(bill.leftMinor, leftOfInvoice(bill)), 0);
  if (money.amountMinor <= leftMinor) return money.amountMinor;
  const left = formatMoney({ ...money, amountMinor: leftMinor });
  throw new Refusal(
    `${formatMoney(money)} is more than the ${left} that is left of this ${scope.invoice ? 'invoice' : 'payment'}.`,
    live.map((refund) => `${refund.id} has refunded ${formatMoney({ ...money, ...refund })}`),
  );
}
