import Stripe from 'stripe';
import { describe, expect, test } from 'vitest';
import { classifyAnswer } from '../../../core/stripe/answer.js';
import { REFUSAL_HEADER } from '../../../vault/protocol.js';

const REPLAYED = { 'idempotent-replayed': 'true' };
const intent = { id: 'pi_1', object: 'payment_intent', status: 'requires_payment_method' };

/** Classifies what the real SDK makes of one HTTP response. Nothing leaves the process. */
async function classify(status, body, { headers = {}, sentOnce = true } = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const respond = async () => new Response(text, { status, headers });
  const httpClient = Stripe.createFetchHttpClient(respond);
  const stripe = new Stripe('sk_test_1', { httpClient, host: '127.0.0.1', maxNetworkRetries: 0 });
  const [result] = await Promise.allSettled([stripe.v1.paymentIntents.confirm('pi_1')]);
  return classifyAnswer(result, sentOnce);
}

const invalid = (more) => ({ error: { type: 'invalid_request_error', message: 'No.', ...more } });
const ofType = (type, more) => invalid({ type, ...more });

describe('money may have moved', () => {
  test.each([
    ['a 500', 500, ofType('api_error')],
    ['a key still in use', 409, invalid({ code: 'idempotency_key_in_use' })],
    ['a rate limit', 429, invalid({ code: 'rate_limit' })],
    ["a proxy's empty JSON", 502, {}],
    ["a proxy's page", 400, '<h1>Bad request</h1>'],
    ["a proxy's own error", 403, { error: { message: 'Forbidden' } }],
    ["a proxy's 402", 402, { error: { message: 'Pay for the proxy' } }],
    ['a 200 that is no object of Stripe', 200, { ok: true }],
    ['a wrong state, unnamed', 400, invalid({ code: 'payment_intent_unexpected_state' })],
  ])('%s', async (_, status, body) => {
    expect(await classify(status, body)).toMatchObject({ kind: 'unknown' });
  });
});

test.each([
  ['success', 200, intent, { kind: 'ok', replayed: false }],
  [
    'a decline',
    402,
    ofType('card_error', { code: 'card_declined', payment_intent: intent }),
    { kind: 'intent', decline: { code: 'card_declined' } },
  ],
  [
    'a wrong state',
    400,
    invalid({ code: 'payment_intent_unexpected_state', payment_intent: intent }),
    { kind: 'intent', decline: undefined },
  ],
  ['a key used otherwise', 400, ofType('idempotency_error'), { kind: 'lost' }],
  ['a rejected key', 401, invalid(), { kind: 'blocked', neverSent: true }],
  ['a missing permission', 403, invalid(), { kind: 'blocked', code: 'permission_missing' }],
])('%s', async (_, status, body, answer) => {
  expect(await classify(status, body)).toMatchObject(answer);
});

describe('a request that Stripe rejects', () => {
  const aboutBill = { kind: 'rejected', aboutMethod: false };
  const aboutMethod = { kind: 'rejected', aboutMethod: true };

  test.each([
    [400, { code: 'amount_too_small', param: 'amount' }, aboutBill],
    [400, { param: 'statement_descriptor_suffix' }, aboutBill],
    [404, { code: 'resource_missing', param: 'intent' }, aboutBill],
    [400, {}, aboutMethod],
    [400, { code: 'resource_missing', param: 'payment_method' }, aboutMethod],
    [400, { code: 'resource_missing', param: 'mandate' }, aboutMethod],
    [400, { code: 'payment_intent_mandate_invalid' }, aboutMethod],
    [400, { code: 'india_recurring_payment_mandate_canceled' }, aboutMethod],
    [400, { code: 'expired_payment_method' }, aboutMethod],
    [400, { code: 'bank_account_unverified' }, aboutMethod],
    [402, { code: 'bank_account_unusable' }, aboutMethod],
    [402, { type: 'card_error', code: 'bank_account_unusable' }, aboutMethod],
    [400, { code: 'testmode_charges_only' }, { kind: 'blocked', neverSent: true }],
    [400, { code: 'account_invalid' }, { kind: 'blocked' }],
    [400, { message: 'Your account cannot currently make live charges.' }, { kind: 'blocked' }],
    [400, { code: 'payment_method_not_available' }, { kind: 'deferred', waitMs: 3_600_000 }],
    [400, { code: 'card_decline_rate_limit_exceeded' }, { kind: 'deferred', waitMs: 86_400_000 }],
  ])('%i %j', async (status, error, answer) => {
    expect(await classify(status, invalid(error))).toMatchObject(answer);
  });

  test('says nothing of an earlier send', async () => {
    const body = invalid({ code: 'testmode_charges_only' });
    expect(await classify(400, body, { sentOnce: false })).toMatchObject({ neverSent: false });
  });
});

test.each([
  [500, ofType('api_error')],
  [400, invalid({ code: 'testmode_charges_only' })],
  [400, invalid({ code: 'payment_method_not_available' })],
])('a replayed %i %j says nothing of the present, and needs a new key', async (status, body) => {
  expect(await classify(status, body, { headers: REPLAYED })).toMatchObject({ kind: 'lost' });
});

test.each([
  ['key_revoked', 'blocked'],
  ['spend_cap_exceeded', 'blocked'],
  ['not_in_grant', 'refused'],
])("the vault's %s is %s", async (code, kind) => {
  const headers = { [REFUSAL_HEADER]: code };
  expect(await classify(403, invalid(), { headers })).toMatchObject({ kind, code });
});

test('a reason never quotes the key', async () => {
  const { reason } = await classify(401, invalid({ message: 'Bad key sk_test_51Secret9' }));
  expect(reason).not.toContain('51Secret9');
});
