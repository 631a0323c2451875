import { createHash } from 'node:crypto';
import { Refusal } from '../core/platform/errors.js';
import type { Environment, Settings } from '../core/platform/settings.js';
import { withEmbedded } from './addresses.js';
import { type Part, TITLES } from './parts.js';
import { type Credentials, type Fingerprints, type State, recordedParts } from './state.js';

type Name = keyof Settings;

export const STRIPE: Name[] = [
  'STRIPE_SECRET_KEY',
  'STRIPE_API_BASE',
  'BILLONCE_STRIPE_RATE',
  'BILLONCE_STRIPE_CONCURRENCY',
];
const TOKENS: Name[] = ['BILLONCE_VAULT_TOKEN', 'BILLONCE_VAULT_WORKER_TOKEN'];
const TEMPORAL: Name[] = ['TEMPORAL_ADDRESS', 'TEMPORAL_NAMESPACE'];
const CLIENT: Name[] = ['DATABASE_URL', ...TEMPORAL, 'BILLONCE_TASK_QUEUE', 'BILLONCE_VAULT_URL'];

/** These matter only to a command that gives the worker work, and only if it sets them. */
const WORKING: Name[] = [
  'BILLONCE_STRIPE_TIMEOUT',
  'BILLONCE_SETTLE_WAIT',
  'BILLONCE_PARTIAL_REFUND_WAIT',
  'BILLONCE_POLL_INTERVAL',
  'BILLONCE_PAGE_SIZE',
  'BILLONCE_SOURCE_URL',
  'BILLONCE_WEBHOOK_URL',
  'BILLONCE_WEBHOOK_SECRET',
  'BILLONCE_SMTP_URL',
  'BILLONCE_MAIL_FROM',
  'BILLONCE_MAIL_REDIRECT',
  'BILLONCE_MAIL_TEMPLATES_PATH',
  'BILLONCE_MAIL_RUN_CAP',
];

/** These matter only to a command that starts the console, and only if it sets them. */
const CONSOLE: Name[] = [
  'BILLONCE_CONSOLE_URL',
  'BILLONCE_OIDC_ISSUER',
  'BILLONCE_OIDC_CLIENT_ID',
  'BILLONCE_OIDC_CLIENT_SECRET',
  'BILLONCE_RETRY_SCHEDULE',
  'BILLONCE_COLLECTION_WINDOW',
];

/** A command must agree with a running part on these, or it would not do what it says. */
const SHARED: Record<Part, Name[]> = {
  database: ['DATABASE_URL'],
  temporal: TEMPORAL,
  vault: ['DATABASE_URL', 'BILLONCE_VAULT_URL', ...TOKENS, ...STRIPE, 'BILLONCE_STRIPE_TIMEOUT'],
  console: [...CLIENT, 'BILLONCE_SMTP_URL', 'BILLONCE_MAIL_FROM', ...CONSOLE],
  worker: [...CLIENT, 'BILLONCE_VAULT_WORKER_TOKEN', 'BILLONCE_CONSOLE_URL', ...WORKING],
};

/** `settings` have the embedded addresses filled in. */
export function fingerprintsFor(part: Part, settings: Settings): Fingerprints {
  return Object.fromEntries(SHARED[part].map((name) => [name, fingerprint(settings[name])]));
}

/** The settings whose values differ from those that a part was started with. */
export function differences(part: Part, startedWith: Fingerprints, settings: Settings): Name[] {
  return SHARED[part].filter((name) => startedWith[name] !== fingerprint(settings[name]));
}

/** Refuses a command that the running parts would not serve as it expects, or that lacks a key. */
export function checkConfigDrift(
  parts: Part[],
  given: Settings,
  state: State,
  credentials: Credentials | undefined,
): void {
  const settings = withEmbedded(given, state.ports, credentials);
  const usesVault = parts.includes('vault') || parts.includes('worker');
  const unset = [
    ...(given.STRIPE_SECRET_KEY === undefined ? STRIPE : []),
    ...(usesVault ? [] : TOKENS),
  ];
  // A stop must work while the key is being rolled.
  const excused = [
    ...unset.filter((name) => given[name] === undefined),
    ...(usesVault ? [] : STRIPE),
    ...CONSOLE.filter((name) => !parts.includes('console') || given[name] === undefined),
  ];

  refuseDifferences(state, settings, (name) => !excused.includes(name) && !WORKING.includes(name));

  const mustStartVault = parts.includes('vault') && state.parts.vault === undefined;
  if (mustStartVault && given.STRIPE_SECRET_KEY === undefined) {
    throw new Refusal(
      'The vault needs a Stripe key. Set STRIPE_SECRET_KEY in the environment or .env, or set ' +
        'BILLONCE_VAULT_URL to use a vault that runs elsewhere. `billonce demo` needs neither.',
    );
  }
}

/** Refuses a command that sets how the work is to be done, where the running parts would ignore it. */
export function checkWorkingSettings(
  given: Settings,
  environment: Environment,
  state: State,
): void {
  refuseDifferences(state, given, (name) => WORKING.includes(name) && !!environment[name]?.trim());
}

function refuseDifferences(
  state: State,
  settings: Settings,
  matters: (name: Name) => boolean,
): void {
  const problems = recordedParts(state).flatMap(([part, { startedWith }]) =>
    differences(part, startedWith, settings)
      .filter(matters)
      .map((name) => `${name} is not what ${TITLES[part]} was started with`),
  );
  if (problems.length === 0) return;
  throw new Refusal(
    'The embedded services are running with other settings. Use the same ones, or run ' +
      '`billonce down` and try again.',
    problems,
  );
}

function fingerprint(value: unknown): string {
  // A URL means the same with or without its last slash.
  const canonical = typeof value === 'string' ? value.replace(/\/$/, '') : value;
  return createHash('sha256')
    .update(JSON.stringify([canonical]))
    .digest('hex');
}
