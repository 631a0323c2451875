import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyOutcome } from '../../../core/collection/apply-outcome.js';
import { mayTryMethod } from '../../../core/domain/bill.js';
import { isNews } from '../../../core/domain/outcome.js';
import { MOVES, isFinal } from '../../../core/domain/statuses.js';

const timing = { nowMs: 0, retryGapsMs: [10, 10], settleWaitMs: 1 };

/** One bill, and beside it the truth: PaymentIntents that behave as Stripe's do. */
class World {
  intents = new Map();
  /** Confirms that got no answer, and that Stripe may still carry out. */
  undead = [];
  /** Every outcome so far, so that any can be heard again, late. */
  heard = [];
  method = 'pm_1';
  charges = 0;
  bill = {
    key: 'k',
    terms: { planId: 'p', amountMinor: 100, currency: 'usd', details: {} },
    status: 'pending',
    reason: null,
    dueAtMs: 0,
    closing: null,
    createNumber: 1,
    paymentIntent: null,
    canceledIntents: [],
    charge: null,
    attempt: 1,
    openAttempt: null,
    paymentMethod: null,
    declined: null,
    blockedMethods: [],
    faults: 0,
  };

  move(next) {
    if (next.status !== this.bill.status) expect(MOVES[this.bill.status]).toContain(next.status);
    this.bill = next;
  }

  record(outcome, ticket = { attempt: this.bill.attempt }) {
    if ('paymentIntent' in outcome) this.heard.push({ outcome, ticket });
    this.move(applyOutcome(this.bill, ticket, outcome, timing));
  }

  read(id = this.bill.paymentIntent) {
    const { kind, charge, code } = this.intents.get(id);
    return { kind, paymentIntent: id, charge, decline: { code, isDebit: false } };
  }

  confirm(id, result) {
    const intent = this.intents.get(id);
    if (intent.kind !== 'idle' && intent.kind !== 'declined') return;
    const kind = result === 'succeeded' || result === 'processing' ? result : 'declined';
    Object.assign(intent, { kind, code: result, charge: `ch_${++this.charges}` });
  }

  cancel() {
    const intent = this.intents.get(this.bill.paymentIntent);
    if (intent.kind === 'idle' || intent.kind === 'declined') intent.kind = 'canceled';
    return this.read();
  }

  /** A child's turn, with Stripe's result and what becomes of the reply. */
  turn({ result, reply }) {
    const { bill } = this;
    if (bill.dueAtMs === null) return;
    if (bill.status === 'processing') return this.record(this.read());
    if (bill.closing)
      return this.record(bill.paymentIntent ? this.cancel() : { kind: 'no_intent' });
    if (bill.paymentIntent && isNews(bill, this.read())) return this.record(this.read());
    if (!bill.openAttempt) {
      if (!mayTryMethod(bill, this.method)) return this.record({ kind: 'no_method' });
      const paymentIntent = bill.paymentIntent ?? `pi_${bill.createNumber}`;
      if (!bill.paymentIntent) {
        expect(this.intents.has(paymentIntent)).toBe(false);
        this.intents.set(paymentIntent, {
          kind: 'idle',
          charge: null,
          amount: bill.terms.amountMinor,
        });
      }
      const openAttempt = { committedAtMs: 0, priorStatus: bill.status };
      this.move({
        ...bill,
        paymentIntent,
        paymentMethod: this.method,
        status: 'unknown',
        openAttempt,
      });
    }
    const id = this.bill.paymentIntent;
    if (reply === 'answered' || reply === 'fault') this.confirm(id, result);
    if (reply === 'lost') this.undead.push(id);
    this.record(reply === 'answered' ? this.read() : { reason: 'x', ...UNANSWERED[reply] });
  }

  /** As a cancel, a skip, the window's end or a correction do it. */
  decide(closing) {
    if (!isFinal(this.bill.status)) this.move({ ...this.bill, closing, dueAtMs: 0 });
  }

  check() {
    const { bill } = this;
    const all = [...this.intents.entries()];
    const live = all.filter(([, { kind }]) => kind !== 'canceled').map(([id]) => id);
    // So at most one can ever succeed, and the ledger cannot lose sight of it.
    expect([[], [bill.paymentIntent]]).toContainEqual(live);
    if (bill.status === 'paid') {
      expect(this.intents.get(bill.paymentIntent)).toMatchObject({
        kind: 'succeeded',
        amount: bill.terms.amountMinor,
      });
    } else if (isFinal(bill.status)) {
      expect(live).toEqual([]);
    }
    if (bill.status !== 'held') expect(bill.dueAtMs === null).toBe(isFinal(bill.status));
  }
}

const UNANSWERED = {
  fault: { kind: 'fault' },
  lost: { kind: 'lost' },
  blocked: { kind: 'blocked', neverSent: true },
  refused: { kind: 'refused' },
  rejected: { kind: 'rejected', aboutMethod: false },
  deferred: { kind: 'deferred', waitMs: 1 },
  bad_method: { kind: 'rejected', aboutMethod: true },
};

const result = fc.constantFrom('succeeded', 'processing', 'insufficient_funds', 'stolen_card');
const reply = fc.constantFrom('answered', 'answered', ...Object.keys(UNANSWERED));
const EVENTS = {
  turn: (world, event) => world.turn(event),
  stripeCompletesLate: (world, { result }) =>
    world.undead.splice(0).forEach((id) => world.confirm(id, result)),
  debitSettles: (world, { result }) => {
    for (const intent of world.intents.values()) {
      if (intent.kind !== 'processing') continue;
      Object.assign(
        intent,
        result === 'succeeded' ? { kind: result } : { kind: 'declined', code: result },
      );
    }
  },
  customerTries: (world, { result }) =>
    world.bill.paymentIntent && world.confirm(world.bill.paymentIntent, result),
  newMethod: (world, { pick }) => (world.method = `pm_${pick}`),
  heardAgain: (world, { pick }) => {
    const old = world.heard[pick % world.heard.length];
    if (old) world.record(old.outcome, old.ticket);
  },
  stopped: (world, { pick }) =>
    world.decide({ status: ['cancelled', 'failed', 'skipped'][pick % 3], reason: 'x' }),
  corrected: (world, { pick }) =>
    world.decide({
      status: 'pending',
      reason: null,
      terms: { ...world.bill.terms, amountMinor: 200 + pick },
    }),
};
const name = fc.constantFrom('turn', 'turn', 'turn', 'turn', ...Object.keys(EVENTS));
const events = fc.array(fc.record({ name, result, reply, pick: fc.nat(20) }), {
  maxLength: 30,
  size: 'max',
});

test('whatever happens, a bill moves legally, has one live PaymentIntent, and ends as Stripe says', () => {
  const reached = new Set();
  fc.assert(
    fc.property(events, (story) => {
      const world = new World();
      for (const event of story) {
        EVENTS[event.name](world, event);
        world.check();
        reached.add(world.bill.status);
      }

      // The faults end: debits settle, and the window closes on what is left.
      EVENTS.debitSettles(world, { result: 'succeeded' });
      world.decide({ status: 'failed', reason: 'the window ended' });
      for (let turn = 0; turn < 3; turn++) world.turn({ result: 'succeeded', reply: 'answered' });
      EVENTS.stripeCompletesLate(world, { result: 'succeeded' });
      world.check();
      const succeeded = [...world.intents.values()].some(({ kind }) => kind === 'succeeded');
      expect([isFinal(world.bill.status), world.bill.status === 'paid']).toEqual([true, succeeded]);
    }),
    { seed: 20270101, numRuns: 1500 },
  );
  expect(reached.size).toBe(10);
});
