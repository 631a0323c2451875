import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { senderFor } from '../../../core/notifications/receiver.js';
import { redactSecrets } from '../../../core/platform/secrets.js';
import { readSettings } from '../../../core/platform/settings.js';
import {
  checkConfigDrift,
  checkWorkingSettings,
  fingerprintsFor,
} from '../../../embedded/config-drift.js';

function problemsOf(work) {
  try {
    work();
    return [];
  } catch (error) {
    return error.problems;
  }
}

test.each([
  ['BILLONCE_WEBHOOK_URL', '127.0.0.1/hooks', 'must be an http or https URL'],
  ['BILLONCE_WEBHOOK_URL', 'https://me:hunter2@127.0.0.1/hooks', 'no user or password'],
  ['BILLONCE_WEBHOOK_SECRET', 'whsec_c2hvcnQ=', '24 or more bytes'],
  ['BILLONCE_WEBHOOK_SECRET', 'a phrase that is long, but is not in base64', '24 or more bytes'],
])('%s=%s is refused without being repeated', (name, value, problem) => {
  const problems = problemsOf(() => readSettings({ [name]: value }));
  expect(problems).toEqual([expect.stringContaining(problem)]);
  expect(problems[0]).not.toContain(value);
});

test('nothing is sent unsigned', () => {
  const settings = readSettings({ BILLONCE_WEBHOOK_URL: 'http://127.0.0.1/hooks' });
  expect(() => senderFor(settings)).toThrow('needs BILLONCE_WEBHOOK_SECRET');
});

test('tokens and the webhook secret are blanked once they have been read, in JSON too', () => {
  const secret = randomBytes(32).toString('base64');
  const [admin, worker] = ['an "admin" token of mine', randomBytes(16).toString('hex')];
  readSettings({
    BILLONCE_VAULT_TOKEN: admin,
    BILLONCE_VAULT_WORKER_TOKEN: worker,
    BILLONCE_WEBHOOK_SECRET: `whsec_${secret}`,
  });
  const line = JSON.stringify([admin, `Bearer ${worker}`, secret, 'postgres://me:p@ss@host/db']);
  expect(JSON.parse(redactSecrets(line))).toEqual([
    '[redacted]',
    'Bearer [redacted]',
    '[redacted]',
    'postgres://me:[redacted]@host/db',
  ]);
});

test('work is refused under a setting that the running worker would ignore, and a stop is not', () => {
  const startedWith = fingerprintsFor('worker', readSettings({ BILLONCE_SETTLE_WAIT: '60s' }));
  const state = { parts: { worker: { ready: true, startedWith } }, ports: {} };
  const forWork = (environment) =>
    problemsOf(() => checkWorkingSettings(readSettings(environment), environment, state));

  expect(forWork({})).toEqual([]);
  expect(forWork({ BILLONCE_SETTLE_WAIT: '1m', BILLONCE_PAGE_SIZE: '' })).toEqual([]);
  for (const [name, value] of Object.entries({
    BILLONCE_SETTLE_WAIT: '10s',
    BILLONCE_POLL_INTERVAL: '1s',
    BILLONCE_STRIPE_TIMEOUT: '1s',
    BILLONCE_PAGE_SIZE: '7',
    BILLONCE_SOURCE_URL: 'postgres://127.0.0.1/app',
    BILLONCE_WEBHOOK_URL: 'none',
    BILLONCE_WEBHOOK_SECRET: randomBytes(32).toString('base64'),
  })) {
    expect(forWork({ [name]: value })).toEqual([`${name} is not what the worker was started with`]);
    const settings = readSettings({ [name]: value });
    expect(problemsOf(() => checkConfigDrift(['worker'], settings, state, undefined))).toEqual([]);
  }
});
