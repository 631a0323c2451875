import { hash } from 'node:crypto';
import type Stripe from 'stripe';
import { Clock, DAY_SECONDS } from './clock.js';
import { DEFAULT_PRICING } from './pricing.js';
import { type Random, seededRandom } from './random.js';
import type * as records from './records.js';
import { Table } from './table.js';

const MAX_EVENT_DELAY_SECONDS = 5;

const BY_STATUS = {
  status: ({ status }: records.Invoice | records.Subscription): string => status,
  customerAndStatus: ({ customer, status }: records.Invoice | records.Subscription): string =>
    `${customer} ${status}`,
};

/** All that one Stripe account holds. */
export class Account {
  readonly clock = new Clock();
  readonly customers: Table<records.Customer, 'email' | 'standing'>;
  readonly methods: Table<records.PaymentMethod, 'customer' | 'bankAccount'>;
  readonly mandates: Table<records.Mandate, 'method'>;
  readonly intents: Table<records.PaymentIntent, 'customer'>;
  readonly charges: Table<records.Charge, 'customer' | 'intent' | 'book'>;
  readonly refunds: Table<records.Refund, 'charge' | 'intent'>;
  readonly disputes: Table<records.Dispute, 'charge' | 'intent'>;
  readonly transactions: Table<records.Transaction, 'source' | 'payout'>;
  readonly payouts: Table<records.Payout, 'status'>;
  readonly invoices: Table<records.Invoice, keyof typeof BY_STATUS>;
  readonly subscriptions: Table<records.Subscription, keyof typeof BY_STATUS>;
  readonly portalConfigurations: Table<records.PortalConfiguration, 'active'>;
  readonly portalSessions: Table<records.PortalSession, 'url'>;
  readonly events: Table<records.Event, 'type'>;

  /** Where its hosted pages are served. */
  url = '';

  readonly settings = {
    debitSeconds: 4 * DAY_SECONDS,
    refundSeconds: 3600,
    /** From a payment's success until its funds are available. */
    pendingSeconds: 2 * DAY_SECONDS,
    /** How late the transactions of payments, refunds and other activity appear. */
    lateSeconds: 0,
    /** From an automatic payout's creation until its contents can be listed. */
    reconcileSeconds: 3600,
    /** From a payout's creation until it is paid. */
    payoutSeconds: 2 * DAY_SECONDS,
    eventDisorder: false,
    confirmLimit: 10,
    chargesEnabled: true,
  };

  pricing = DEFAULT_PRICING;
  /** By currency, what the API adds to the true balance. */
  readonly balanceErrors = new Map<string, number>();

  #origin: records.Origin | null = null;
  readonly #random: Random;

  constructor(
    readonly id: string,
    seed: number,
  ) {
    this.#random = seededRandom(seed);
    // Keeps one account's ids from naming anything in another.
    const tag = hash('sha1', id).slice(0, 10);
    this.customers = new Table('customer', `cus_${tag}`, {
      // Lists leave out a customer on a test clock, unless they name that clock.
      email: (customer) => (customer.deleted || customer.testClock ? null : customer.email),
      standing: (customer) => (customer.deleted ? null : (customer.testClock ?? 'active')),
    });
    this.methods = new Table('PaymentMethod', `pm_${tag}`, {
      customer: (method) => method.customer,
      bankAccount: (method) => (method.behaviour.type === 'card' ? null : method.fingerprint),
    });
    this.mandates = new Table('mandate', `mandate_${tag}`, {
      method: (mandate) => mandate.method.id,
    });
    this.intents = new Table('payment_intent', `pi_${tag}`, {
      customer: (intent) => intent.terms.customer,
    });
    this.charges = new Table('charge', `ch_${tag}`, {
      customer: (charge) => charge.terms.customer,
      intent: (charge) => charge.paymentIntent,
      book: (charge) => (charge.status === 'failed' ? 'declines' : 'payments'),
    });
    const byPayment = {
      charge: ({ charge }: { charge: records.Charge }) => charge.id,
      intent: ({ charge }: { charge: records.Charge }) => charge.paymentIntent,
    };
    this.refunds = new Table<records.Refund, 'charge' | 'intent'>('refund', `re_${tag}`, byPayment);
    this.disputes = new Table<records.Dispute, 'charge' | 'intent'>(
      'dispute',
      `du_${tag}`,
      byPayment,
    );
    this.transactions = new Table('balance transaction', `txn_${tag}`, {
      source: ({ source }) => source,
      payout: ({ payout }) => payout,
    });
    this.payouts = new Table('payout', `po_${tag}`, { status: ({ status }) => status });
    this.invoices = new Table<records.Invoice, keyof typeof BY_STATUS>(
      'invoice',
      `in_${tag}`,
      BY_STATUS,
    );
    this.subscriptions = new Table<records.Subscription, keyof typeof BY_STATUS>(
      'subscription',
      `sub_${tag}`,
      BY_STATUS,
    );
    this.portalConfigurations = new Table('configuration', `bpc_${tag}`, {
      active: ({ active }) => String(active),
    });
    this.portalSessions = new Table('session', `bps_${tag}`, { url: ({ url }) => url });
    this.events = new Table('event', `evt_${tag}`, { type: (event) => event.type });
  }

  /** The request being carried out, or null when time or a test is the cause. */
  get origin(): records.Origin | null {
    return this.#origin;
  }

  onBehalfOf<T>(origin: records.Origin, work: () => T): T {
    this.#origin = origin;
    try {
      return work();
    } finally {
      this.#origin = null;
    }
  }

  emit<T extends records.Subject>(type: Stripe.Event.Type, subject: T, previous?: T): T {
    const origin = this.#origin;
    const record = (): void => {
      const [id, created] = [this.events.nextId(), this.clock.nowSeconds];
      this.events.put({ object: 'event', id, created, type, subject, previous, origin });
    };
    if (this.settings.eventDisorder) {
      for (let copy = 0; copy < 2; copy++) {
        this.clock.after(Math.ceil(this.#random() * MAX_EVENT_DELAY_SECONDS) * 1000, record);
      }
    } else {
      record();
    }
    return subject;
  }
}
