import * as books from './books.js';
import type { KeyRules } from './http/api-keys.js';
import type { Fault, FaultKind } from './http/faults.js';
import type { Gateway, Latency } from './http/gateway.js';
import type { Limits } from './http/limiter.js';
import type { LoggedRequest, Traffic } from './http/traffic.js';
import type { Account } from './model/account.js';
import { type Activity, postActivity } from './model/balance.js';
import {
  type InvoiceSeed,
  type SubscriptionSeed,
  putInvoice,
  putSubscription,
} from './model/billing.js';
import { answerChallenge, confirmInBrowser } from './model/browser-payments.js';
import { activeCustomer, detach, updateCustomer } from './model/customers.js';
import { type DisputeKind, closeDispute, openDispute } from './model/disputes.js';
import { endMandates } from './model/mandates.js';
import { isOpen, payOnSession } from './model/payment-intents.js';
import { failPayout, payOutAutomatically, payOutManually } from './model/payouts.js';
import type { Pricing } from './model/pricing.js';
import { type Random, seededRandom } from './model/random.js';
import type { Payout, Transaction } from './model/records.js';
import * as population from './population.js';
import { type Interval, type Statement, statement } from './statement.js';

export interface Configuration extends Partial<Account['settings']> {
  /** What is left out stays as it was. */
  pricing?: Partial<Pricing>;
  latencyMs?: Latency;
  /** Null, like 'none', lifts them. */
  limits?: Limits | null;
  rejectKeys?: boolean;
}

export type Stats = Traffic['totals'] & {
  faultsByKind: Partial<Record<FaultKind, number>>;
  /** Real times at which the requests for the oldest and the newest charge arrived. */
  firstChargeAtMs: number | null;
  lastChargeAtMs: number | null;
};

/** What a test can do besides calling the API. Each method is a call of `SimulatorControl`. */
export class Controller {
  readonly #account: Account;
  readonly #gateway: Gateway;
  readonly #random: Random;

  constructor(account: Account, gateway: Gateway, seed: number) {
    this.#account = account;
    this.#gateway = gateway;
    this.#random = seededRandom(seed);
  }

  addCustomers(customers: readonly population.CustomerSeed[]): void {
    for (const customer of customers) population.addCustomer(this.#account, customer);
  }

  /** Their ids are the prefix and an index from 0. */
  generateCustomers(crowd: population.Crowd): void {
    population.generateCustomers(this.#account, crowd, this.#random);
  }

  /** A new payment method becomes the default, or one that is attached, or none. Gives its id. */
  setDefaultPaymentMethod(customerId: string, seed: population.MethodSeed | null): string | null {
    return population.setDefaultMethod(this.#account, customerId, seed);
  }

  /** Leaves the default alone, as Checkout and SetupIntents do. Gives the new method's id. */
  attachPaymentMethod(customerId: string, seed: population.MethodSeed): string {
    return population.attachMethod(this.#account, customerId, seed);
  }

  /** The customer opens a portal link, recovers it if need be, and saves a card. Gives its id. */
  followLink(url: string, seed: population.MethodSeed = 'pm_card_visa'): string {
    return population.followLink(this.#account, url, seed);
  }

  setEmail(customerId: string, email: string): void {
    updateCustomer(this.#account, { ...activeCustomer(this.#account, customerId), email });
  }

  // In the next five, `id` is a payment method's, or a customer's for their default method.

  detachPaymentMethod(id: string): void {
    detach(this.#account, population.methodOf(this.#account, id));
  }

  /** The same payment method behaves otherwise from now on, as when funds arrive. No event. */
  setBehaviour(id: string, seed: population.MethodSeed): void {
    population.setBehaviour(this.#account, id, seed);
  }

  /** The card gets a later expiry under the same id, and is no longer declined. */
  renewCard(id: string, by: 'network' | 'customer' = 'network'): void {
    population.renewCard(this.#account, id, by);
  }

  /** The same card or bank account becomes the default under a new id, which this gives. */
  enterAgain(id: string): string {
    return population.enterAgain(this.#account, id);
  }

  cancelMandates(id: string): void {
    endMandates(this.#account, population.methodOf(this.#account, id).id);
  }

  /** False if it came too late: the PaymentIntent was already paid, processing or cancelled. */
  payAsCustomer(paymentIntentId: string): boolean {
    const intent = this.#account.intents.get(paymentIntentId);
    if (isOpen(intent)) payOnSession(this.#account, intent);
    return isOpen(intent);
  }

  /** The first half of what Stripe.js does. Gives the status, which may be `requires_action`. */
  confirmInBrowser(clientSecret: string, paymentMethod: string): string {
    return confirmInBrowser(this.#account, clientSecret, paymentMethod).status;
  }

  /** The second half. It throws if the payment then fails, or came too late. */
  answerChallenge(clientSecret: string, passes = true): void {
    answerChallenge(this.#account, clientSecret, passes);
  }

  dispute(paymentIntentId: string, kind?: DisputeKind): void {
    const { latestCharge } = this.#account.intents.get(paymentIntentId);
    const charge = this.#account.charges.find(latestCharge ?? '');
    if (charge?.status !== 'succeeded' || charge.disputed) {
      throw new Error(`${paymentIntentId} has no undisputed payment.`);
    }
    openDispute(this.#account, charge, kind);
  }

  closeDispute(paymentIntentId: string, status: 'won' | 'lost'): void {
    const [dispute] = this.#account.disputes.slice(['intent', paymentIntentId]);
    if (dispute?.status !== 'needs_response') {
      throw new Error(`${paymentIntentId} has no open chargeback.`);
    }
    closeDispute(this.#account, dispute, status);
  }

  /** An invoice of Stripe Billing's own. Gives its id, under which it can be put again. No event. */
  putInvoice(seed: InvoiceSeed): string {
    return putInvoice(this.#account, seed).id;
  }

  /** Likewise, with its latest invoice. */
  putSubscription(seed: SubscriptionSeed): string {
    return putSubscription(this.#account, seed).id;
  }

  /** As in Stripe, a negative balance is a credit. */
  setBalance(customerId: string, balanceMinor: number, currency = 'usd'): void {
    const customer = activeCustomer(this.#account, customerId);
    updateCustomer(this.#account, { ...customer, balanceMinor, currency });
  }

  /** Card payments made without the API, as another system's are. */
  chargeElsewhere(payments: population.OutsidePayments): void {
    population.chargeElsewhere(this.#account, payments);
  }

  /** One of Stripe's own fees, or a transaction of any other category. Gives its id. */
  addActivity(activity: Activity): string {
    return postActivity(this.#account, activity).id;
  }

  /** As Stripe's schedule does: all that is available, in each currency. Gives the payouts' ids. */
  payOut(): string[] {
    return payOutAutomatically(this.#account).map(({ id }) => id);
  }

  payOutManually(amountMinor: number, currency = 'usd'): string {
    return payOutManually(this.#account, amountMinor, currency).id;
  }

  /** Before or after it is paid. */
  failPayout(id: string): void {
    failPayout(this.#account, this.#account.payouts.get(id));
  }

  /** Plants a difference: the API's balance is off by this much, until it is set to 0. */
  misstateBalance(errorMinor: number, currency = 'usd'): void {
    this.#account.balanceErrors.set(currency, errorMinor);
  }

  /** Plants a difference: the payout that took this transaction no longer lists it. */
  dropFromPayout(transactionId: string): void {
    const { transactions } = this.#account;
    transactions.put({ ...transactions.get(transactionId), payout: 'po_none' });
  }

  setKey(key: string, rules: KeyRules): void {
    this.#gateway.apiKeys.set(key, rules);
  }

  advanceClock(seconds: number): void {
    if (!(seconds >= 0)) throw new Error('The clock moves only forwards.');
    this.#account.clock.advance(seconds);
  }

  /** Makes other calls of this class in order, which spares a large account a request for each. */
  inOrder(calls: readonly [method: keyof Controller, ...args: unknown[]][]): void {
    for (const [method, ...args] of calls)
      (this[method] as (...given: unknown[]) => unknown)(...args);
  }

  configure(changes: Configuration): void {
    const gateway = this.#gateway;
    gateway.latencyMs = changes.latencyMs ?? gateway.latencyMs;
    gateway.apiKeys.rejectAll = changes.rejectKeys ?? gateway.apiKeys.rejectAll;
    if (changes.limits !== undefined) gateway.limiter.set(changes.limits ?? 'none');
    this.#account.pricing = { ...this.#account.pricing, ...changes.pricing };
    const { settings } = this.#account;
    settings.debitSeconds = changes.debitSeconds ?? settings.debitSeconds;
    settings.refundSeconds = changes.refundSeconds ?? settings.refundSeconds;
    settings.pendingSeconds = changes.pendingSeconds ?? settings.pendingSeconds;
    settings.lateSeconds = changes.lateSeconds ?? settings.lateSeconds;
    settings.reconcileSeconds = changes.reconcileSeconds ?? settings.reconcileSeconds;
    settings.payoutSeconds = changes.payoutSeconds ?? settings.payoutSeconds;
    settings.eventDisorder = changes.eventDisorder ?? settings.eventDisorder;
    settings.confirmLimit = changes.confirmLimit ?? settings.confirmLimit;
    settings.chargesEnabled = changes.chargesEnabled ?? settings.chargesEnabled;
  }

  addFault(fault: Fault): void {
    this.#gateway.faults.add(fault);
  }

  /** Also releases held requests. */
  clearFaults(): void {
    this.#gateway.faults.clear();
  }

  releaseHeld(): void {
    this.#gateway.faults.releaseHeld();
  }

  heldCount(): number {
    return this.#gateway.faults.heldCount;
  }

  /** Every charge that moved or is moving money, oldest first. */
  payments(query: books.BookQuery = {}): books.PaymentEntry[] {
    return books.payments(this.#account, query);
  }

  declines(query: books.BookQuery = {}): books.DeclineEntry[] {
    return books.declines(this.#account, query);
  }

  paymentIntents(query: books.BookQuery = {}): books.PaymentIntentEntry[] {
    return books.paymentIntents(this.#account, query);
  }

  refunds(query: Omit<books.BookQuery, 'customer'> = {}): books.RefundEntry[] {
    return books.refunds(this.#account, query);
  }

  /** Oldest first, with those that have yet to appear. */
  transactions({ source }: { source?: string } = {}): Transaction[] {
    return this.#account.transactions.slice(['source', source]);
  }

  payouts(): Payout[] {
    return this.#account.payouts.slice(['status', undefined]);
  }

  statement(interval: Interval = {}): Record<string, Statement> {
    return statement(this.#account, interval);
  }

  stats(): Stats {
    const { charges } = this.#account;
    return {
      ...structuredClone(this.#gateway.traffic.totals),
      faultsByKind: { ...this.#gateway.faults.firedByKind },
      firstChargeAtMs: charges.slice(['book', undefined], 0, 1)[0]?.receivedAtMs ?? null,
      lastChargeAtMs: charges.slice(['book', undefined], -1)[0]?.receivedAtMs ?? null,
    };
  }

  /** The latest requests, in order of arrival. */
  requests({
    operation,
    customer,
  }: { operation?: string; customer?: string } = {}): LoggedRequest[] {
    return this.#gateway.traffic.log
      .filter((request) => operation === undefined || request.operation === operation)
      .filter((request) => customer === undefined || request.customer === customer)
      .map((request) => ({ ...request }));
  }
}
