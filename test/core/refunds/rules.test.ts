import { expect, test } from 'vitest';
import { WHOLE } from '../../../core/domain/refund.js';
import { nextStep } from '../../../core/refunds/rules.js';

const TIMING = { nowMs: 1000, settleWaitMs: 1, pollIntervalMs: 1, partialWaitMs: 100 };
const REFUND = {
  ...{ key: 'ours', part: 1, amountMinor: 2000, currency: 'usd', approved: true, inAdditionTo: [] },
  ...{ status: 'waiting', looks: 0, sendNumber: 1, earlierFailures: 0, doubtUntilMs: null },
};

test.each([
  ['an equal one', {}, [{}], 'held'],
  ['an equal one that is pending', {}, [{ status: 'pending' }], 'held'],
  ['an equal one among others', {}, [{}, { amountMinor: 5 }], 'held'],
  ['two that add up to it', {}, [{ amountMinor: 1500 }, { amountMinor: 500 }], 'held'],
  ['an equal one that leaves too little', { amountMinor: 6000 }, [{ amountMinor: 6000 }], 'held'],
  ['an equal one that failed', {}, [{ status: 'failed' }], 'sent'],
  ['another amount', {}, [{ amountMinor: 1999 }], 'sent'],
  ["billonce's own other part", {}, [{ key: 'theirs' }], 'sent'],
  ['one that it was told apart from', { inAdditionTo: ['re_0'] }, [{}], 'sent'],
  ['that one and a newer one', { inAdditionTo: ['re_0'] }, [{}, {}], 'held'],
  ['half, when the rest is asked for', { part: WHOLE }, [{ amountMinor: 5000 }], 'sent'],
  ['an equal one, while a send is unanswered', { status: 'unknown' }, [{}], 'unknown'],
  ['an equal one, once the wait is over', { status: 'unknown', doubtUntilMs: 999 }, [{}], 'held'],
  ['an equal one and itself', { status: 'unknown' }, [{}, { key: 'ours' }], 'succeeded'],
])('a refund of a payment that has %s', (_, asked, others, outcome) => {
  const refunds = others.map((other, index) => ({
    ...{ id: `re_${index}`, key: null, amountMinor: 2000, status: 'succeeded' },
    ...other,
  }));
  const refundedMinor = refunds
    .filter(({ status }) => status !== 'failed')
    .reduce((sum, { amountMinor }) => sum + amountMinor, 0);
  const payment = { amountMinor: 10_000, refundedMinor, dispute: null, refunds };
  expect(nextStep({ ...REFUND, ...asked }, payment, TIMING).record?.status ?? 'sent').toBe(outcome);
});
