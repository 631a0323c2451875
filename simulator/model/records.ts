// What the simulator stores: only the fields that vary. render.ts gives them Stripe's shape.
import type Stripe from 'stripe';
import type { Funds } from './balance.js';
import type { Behaviour, Decline } from './test-methods.js';

export type Metadata = Readonly<Record<string, string>>;

/** The API request behind a change. */
export interface Origin {
  readonly requestNumber: number;
  readonly idempotencyKey: string | null;
  readonly receivedAtMs: number;
}

export interface Row {
  readonly id: string;
  readonly created: number;
}

export interface Customer extends Row {
  readonly object: 'customer';
  readonly email: string | null;
  readonly name: string | null;
  readonly preferredLocales: readonly string[];
  readonly description: string | null;
  readonly metadata: Metadata;
  readonly defaultPaymentMethod: string | null;
  readonly defaultSource: string | null;
  readonly testClock: string | null;
  /** Negative for a credit. */
  readonly balanceMinor: number;
  readonly currency: string | null;
  readonly deleted: boolean;
}

export interface PaymentMethod extends Row {
  readonly object: 'payment_method';
  readonly behaviour: Behaviour;
  readonly customer: string | null;
  readonly detached: boolean;
  /** The same for every method that holds one card number or bank account. */
  readonly fingerprint: string;
  readonly expiryMonth: number;
  readonly expiryYear: number;
  /** Why Stripe refuses to debit this bank account. */
  readonly blockedFor: string | null;
}

export interface Mandate extends Row {
  readonly object: 'mandate';
  readonly method: PaymentMethod;
  readonly status: 'active' | 'inactive';
}

/** What `last_payment_error` tells of. Not every decline makes a charge. */
export interface FailedAttempt {
  readonly decline: Decline;
  readonly method: PaymentMethod;
  readonly charge: string | null;
}

/** What a PaymentIntent asks for, and hands on to each of its charges. */
export interface Terms {
  readonly amountMinor: number;
  readonly currency: string;
  readonly customer: string | null;
  readonly description: string | null;
  readonly metadata: Metadata;
  readonly receiptEmail: string | null;
  readonly descriptor: string | null;
  readonly descriptorSuffix: string | null;
}

export interface PaymentIntent extends Row {
  readonly object: 'payment_intent';
  readonly terms: Terms;
  readonly status: Stripe.PaymentIntent.Status;
  readonly paymentMethod: string | null;
  /** Null leaves the choice to automatic payment methods. */
  readonly allowedTypes: readonly string[] | null;
  readonly allowsRedirects: boolean;
  readonly latestCharge: string | null;
  readonly lastFailure: FailedAttempt | null;
  readonly failureCount: number;
  readonly cancellation: {
    readonly at: number;
    readonly reason: Stripe.PaymentIntent.CancellationReason | null;
  } | null;
}

export interface Charge extends Row {
  readonly object: 'charge';
  readonly terms: Terms;
  readonly status: 'succeeded' | 'pending' | 'failed';
  readonly paymentIntent: string | null;
  readonly method: PaymentMethod;
  readonly decline: Decline | null;
  readonly refundedMinor: number;
  readonly disputed: boolean;
  readonly receivedAtMs: number;
  /** Null until its transaction appears. */
  readonly transaction: string | null;
}

export interface Refund extends Row {
  readonly object: 'refund';
  readonly charge: Charge;
  readonly amountMinor: number;
  readonly status: 'pending' | 'succeeded' | 'failed';
  readonly reason: Stripe.Refund.Reason | null;
  readonly metadata: Metadata;
  readonly transaction: string;
  readonly failureTransaction: string | null;
}

export interface Dispute extends Row {
  readonly object: 'dispute';
  readonly charge: Charge;
  readonly status: Stripe.Dispute.Status;
  /** The withdrawal, if there was one, and then any reinstatement. */
  readonly transactions: readonly Transaction[];
}

export interface TransactionKind {
  readonly type: string;
  readonly category: string;
  readonly balanceType: string;
  readonly description: string | null;
}

/** A balance transaction. Its amounts are in the settlement currency. */
export interface Transaction extends Row {
  readonly kind: TransactionKind;
  readonly source: string | null;
  readonly amountMinor: number;
  readonly currency: string;
  readonly exchangeRate: number | null;
  /** Before tax. */
  readonly feeMinor: number;
  readonly taxMinor: number;
  /** Until then it is in no list and no balance. */
  readonly appearsAt: number;
  readonly availableOn: number;
  /** The automatic payout that lists it. */
  readonly payout: string | null;
}

export interface Payout extends Row {
  readonly object: 'payout';
  readonly amountMinor: number;
  readonly currency: string;
  readonly automatic: boolean;
  readonly status: 'pending' | 'in_transit' | 'paid' | 'failed';
  readonly reconciliation: 'in_progress' | 'completed' | 'not_applicable';
  readonly arrivalDate: number;
  readonly transaction: string;
  readonly failureTransaction: string | null;
}

export interface Invoice extends Row {
  readonly object: 'invoice';
  readonly customer: string;
  readonly currency: string;
  readonly status: Stripe.Invoice.Status;
  readonly number: string | null;
  readonly totalMinor: number;
  readonly dueMinor: number;
  readonly paidMinor: number;
}

export interface SubscriptionItem {
  /** Null for a tiered price. */
  readonly unitAmountMinor: number | null;
  readonly quantity?: number;
  /** The price is for this many, and a part of a pack costs a whole one. */
  readonly packSize?: number;
  readonly metered?: boolean;
}

export interface Subscription extends Row {
  readonly object: 'subscription';
  readonly customer: string;
  readonly currency: string;
  readonly status: Stripe.Subscription.Status;
  readonly items: readonly SubscriptionItem[];
  readonly latestInvoice: string;
}

export const PORTAL_FEATURES = [
  'customer_update',
  'invoice_history',
  'payment_method_update',
  'subscription_cancel',
  'subscription_pause',
  'subscription_update',
] as const;

export interface PortalConfiguration extends Row {
  readonly object: 'billing_portal.configuration';
  readonly name: string | null;
  readonly active: boolean;
  readonly metadata: Metadata;
  readonly hasLoginPage: boolean;
  /** Those that are enabled. */
  readonly features: readonly (typeof PORTAL_FEATURES)[number][];
}

export interface PortalSession extends Row {
  readonly object: 'billing_portal.session';
  readonly customer: string;
  readonly configuration: string;
  readonly flow: 'payment_method_update' | null;
  readonly url: string;
  readonly expiresAt: number;
  /** Whether, and until when, the customer can get a new session once this one has expired. */
  readonly recovery: { readonly until: number | null } | null;
}

export type Subject =
  | PortalConfiguration
  | PortalSession
  | Customer
  | PaymentMethod
  | Mandate
  | PaymentIntent
  | Charge
  | Refund
  | Dispute
  | Payout
  | Invoice
  | Subscription;

export interface Event extends Row {
  readonly object: 'event';
  readonly type: Stripe.Event.Type;
  readonly subject: Subject;
  readonly previous: Subject | undefined;
  readonly origin: Origin | null;
}

export interface Failure {
  readonly object: 'error';
  readonly status: number;
  readonly type: 'api_error' | 'card_error' | 'idempotency_error' | 'invalid_request_error';
  readonly message: string;
  readonly code?: string;
  readonly param?: string;
  readonly attempt?: FailedAttempt;
  readonly intent?: PaymentIntent;
  readonly headers?: Readonly<Record<string, string>>;
}

interface List {
  readonly object: 'list';
  readonly url: string;
  readonly data: readonly Answer[];
  readonly hasMore: boolean;
}

/** An object with the id in one of its fields replaced by what that id names. */
interface Expanded {
  readonly object: 'expanded';
  readonly base: Answer;
  readonly field: string;
  readonly value: Subject;
}

export type Answer =
  | Subject
  | Event
  | Failure
  | List
  | Expanded
  | { readonly object: 'balance'; readonly funds: Funds }
  | { readonly object: 'balance_transaction'; readonly row: Transaction; readonly status: string }
  | { readonly object: 'account'; readonly id: string; readonly chargesEnabled: boolean };
