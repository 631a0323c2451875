import { createHash } from 'node:crypto';
import { Refusal } from '../platform/errors.js';
import type { Settings } from '../platform/settings.js';
import { withEmbedded } from './addresses.js';
import { type Part, TITLES } from './parts.js';
import { type Credentials, type Fingerprints, type State, recordedParts } from './state.js';

type Name = keyof Settings;

const STRIPE: Name[] = [
  'STRIPE_SECRET_KEY',
  'STRIPE_API_BASE',
  'BILLONCE_STRIPE_RATE',
  'BILLONCE_STRIPE_CONCURRENCY',
];
const TOKENS: Name[] = ['BILLONCE_VAULT_TOKEN', 'BILLONCE_VAULT_WORKER_TOKEN'];
const TEMPORAL: Name[] = ['TEMPORAL_ADDRESS', 'TEMPORAL_NAMESPACE'];

/** Were a command and a running part to differ on one of these, it would not do what it says. */
const SHARED: Record<Part, Name[]> = {
  database: ['DATABASE_URL'],
  temporal: TEMPORAL,
  vault: ['DATABASE_URL', 'BILLONCE_VAULT_URL', ...TOKENS, ...STRIPE],
  worker: [
    'DATABASE_URL',
    ...TEMPORAL,
    'BILLONCE_TASK_QUEUE',
    'BILLONCE_VAULT_URL',
    'BILLONCE_VAULT_WORKER_TOKEN',
  ],
};

/** `settings` have the embedded addresses filled in. */
export function fingerprintsFor(part: Part, settings: Settings): Fingerprints {
  return Object.fromEntries(SHARED[part].map((name) => [name, fingerprint(settings[name])]));
}

/** The settings on which a part was started otherwise. */
export function differences(part: Part, startedWith: Fingerprints, settings: Settings): Name[] {
  return SHARED[part].filter((name) => startedWith[name] !== fingerprint(settings[name]));
}

/** Refuses a command that the running parts would not serve as it expects, or that lacks a key. */
export function checkAgreement(
  parts: Part[],
  given: Settings,
  state: State,
  credentials: Credentials | undefined,
): void {
  const settings = withEmbedded(given, state.ports, credentials);
  const excused = [
    ...(given.STRIPE_SECRET_KEY === undefined ? STRIPE : []),
    ...(parts.includes('vault') || parts.includes('worker') ? [] : TOKENS),
  ].filter((name) => given[name] === undefined);

  const problems = recordedParts(state).flatMap(([part, { startedWith }]) =>
    differences(part, startedWith, settings)
      .filter((name) => !excused.includes(name))
      .map((name) => `${name} is not what ${TITLES[part]} was started with`),
  );
  if (problems.length > 0) {
    throw new Refusal(
      'The embedded services are running with other settings. Use the same ones, or run ' +
        '`billonce down` and try again.',
      problems,
    );
  }
  const mustStartVault = parts.includes('vault') && state.parts.vault === undefined;
  if (mustStartVault && given.STRIPE_SECRET_KEY === undefined) {
    throw new Refusal(
      'The vault needs a Stripe key. Set STRIPE_SECRET_KEY in the environment or .env, or set ' +
        'BILLONCE_VAULT_URL to use a vault that runs elsewhere. `billonce demo` needs neither.',
    );
  }
}

function fingerprint(value: unknown): string {
  // A URL means the same with or without its last slash.
  const canonical = typeof value === 'string' ? value.replace(/\/$/, '') : value;
  return createHash('sha256')
    .update(JSON.stringify([canonical]))
    .digest('hex');
}
