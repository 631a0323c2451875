import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { parseDurationMs } from './duration.js';
import { Refusal } from './errors.js';
import { isLoopback } from './loopback.js';
import { keepSecret } from './secrets.js';

const duration = z
  .string()
  .transform(parseDurationMs)
  .pipe(z.number('must be a time such as 30s, 5m, 12h or 3d').positive('must be above zero'));

const count = z.coerce.number('must be a number').int('must be a whole number').min(1);
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

/** Sessions and sign-in codes travel to it. */
const privateUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine(
    (text) => new URL(text).protocol === 'https:' || isLoopback(new URL(text).host),
    'must be https, unless it is on this machine',
  );

const consoleUrl = privateUrl
  .refine((text) => new URL(text).href === `${new URL(text).origin}/`, 'must have no path')
  .transform((text) => new URL(text).origin);

/** Stripe advises at most eight retries, which also keeps inside the card networks' limits. */
export const MAX_RETRIES = 8;

const retrySchedule = z
  .string()
  .transform((text) => (text === 'none' ? [] : text.split(',')))
  .pipe(z.array(duration).max(MAX_RETRIES, `may hold at most ${MAX_RETRIES} retries`));

const webhookUrl = z
  .string()
  .refine(
    (text) => text === 'none' || httpUrl.safeParse(text).success,
    'must be an http or https URL, or none',
  )
  .refine(
    (text) => !/^\w+:\/\/[^/?#]*@/.test(text),
    'must hold no user or password: the signature proves who is calling',
  );

const SECRET_FORM = 'must be whsec_ and 24 or more bytes in base64 (openssl rand -base64 32)';
const webhookSecret = z
  .string()
  .transform((text) => text.replace(/^whsec_/, ''))
  .pipe(z.base64({ error: SECRET_FORM, abort: true }).min(32, SECRET_FORM));

const smtpUrl = z
  .string()
  .refine(
    (text) => text === 'none' || isSmtpUrl(text),
    'must be smtp://USER:PASSWORD@HOST:PORT, the same with smtps, or none. Percent-encode the user and password',
  );

function isSmtpUrl(text: string): boolean {
  const form = /^smtps?:\/\/[^/?#]+\/?(\?tls=off)?$/;
  try {
    decodeURIComponent(text);
    return form.test(text) && new URL(text).hostname !== '';
  } catch {
    return false;
  }
}

const ADDRESS = /[^\s\p{Cc}<>()[\],;:"\\@]+@[^\s\p{Cc}<>()[\],;:"\\@]+/u.source;
/** One address, and nothing that a header could take for a second. */
export const MAIL_ADDRESS = new RegExp(`^${ADDRESS}$`, 'u');
const NAMED_MAIL_ADDRESS = new RegExp(`^(${ADDRESS}|[^\\p{Cc}<>]*<${ADDRESS}>)$`, 'u');

/** Secrets with no recognisable prefix, which must be registered to be redacted. */
const OPAQUE_SECRETS = [
  'BILLONCE_VAULT_TOKEN',
  'BILLONCE_VAULT_WORKER_TOKEN',
  'BILLONCE_WEBHOOK_SECRET',
  'BILLONCE_OIDC_CLIENT_SECRET',
  'TEMPORAL_API_KEY',
  'PGPASSWORD',
];

/**
 * Every setting, under the name that users give it. Durations come out in milliseconds.
 * docs/reference/settings.md is generated from the metadata.
 */
export const settingsSchema = z.object({
  STRIPE_SECRET_KEY: z
    .string()
    .regex(/^[sr]k_(live|test)_\S+$/, 'must be a secret (sk_...) or restricted (rk_...) Stripe key')
    .optional()
    .meta({ readBy: 'Vault', description: 'A secret or restricted key. The vault requires one' }),
  STRIPE_API_BASE: httpUrl.optional().meta({
    readBy: 'Vault',
    description: "An address in place of Stripe's, such as the simulator's",
  }),
  DATABASE_URL: z.string().optional().meta({
    readBy: 'All',
    description: 'PostgreSQL. Unset: the embedded one',
  }),
  TEMPORAL_ADDRESS: z.string().optional().meta({
    readBy: 'Worker, commands',
    description: 'Temporal. Unset: the embedded one, with its UI',
  }),
  TEMPORAL_NAMESPACE: z.string().default('default').meta({
    readBy: 'Worker, commands',
    description: "Temporal's namespace",
  }),
  BILLONCE_TASK_QUEUE: z.string().default('billonce').meta({
    readBy: 'Worker, commands',
    description: 'Ledgers that share a namespace each need their own',
  }),
  BILLONCE_TEMPORAL_UI_URL: httpUrl.optional().meta({
    readBy: 'Commands',
    description: 'For the links that they print. Unset: the embedded UI',
  }),
  BILLONCE_VAULT_URL: httpUrl.optional().meta({
    readBy: 'Worker, commands',
    description: 'The vault; set its tokens too. Unset: the embedded one',
  }),
  BILLONCE_VAULT_TOKEN: z.string().optional().meta({
    readBy: 'Vault, commands',
    description:
      'The admin token, which approves. Never give it to a worker. Generated, if embedded',
  }),
  BILLONCE_VAULT_WORKER_TOKEN: z.string().optional().meta({
    readBy: 'Vault, worker',
    description:
      'The worker token. Changing it changes the secrets of grant and reader keys. Generated, if embedded',
  }),
  BILLONCE_TOKEN: z.string().optional().meta({
    readBy: 'Commands',
    description: 'Your personal token. Commands then act as you, within your role',
  }),
  BILLONCE_HOME: z.string().optional().meta({
    readBy: 'Commands',
    description: "The embedded services' folder: a path of at most 450 bytes. Unset: `~/.billonce`",
  }),
  BILLONCE_SOURCE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must be a postgres:// URL')
    .optional()
    .meta({
      readBy: 'Worker, commands',
      description: 'The database that `--sql` reads',
    }),
  BILLONCE_CACHE: z.string().optional().meta({
    readBy: 'Commands',
    description:
      'Where programs are installed, for all homes. Unset: `~/.cache/billonce`, or `/var/cache/billonce` for root',
  }),
  BILLONCE_TEMPORAL_CLI: z.string().optional().meta({
    readBy: 'Commands',
    description: 'The `temporal` program for the embedded services',
  }),
  BILLONCE_STRIPE_RATE: count.optional().meta({
    readBy: 'Vault',
    description:
      'Requests a second to each endpoint, and so charges. Unset: 20, or 10 with a test key',
  }),
  BILLONCE_STRIPE_CONCURRENCY: count.optional().meta({
    readBy: 'Vault',
    description:
      'Requests in flight, split evenly among live replicas. Unset: twice the rate, from 10 to 500',
  }),
  BILLONCE_STRIPE_TIMEOUT: duration.prefault('40s').meta({
    readBy: 'All',
    description: "The wait for Stripe's whole answer",
  }),
  BILLONCE_PAGE_SIZE: count.max(5000).optional().meta({
    readBy: 'Worker',
    description:
      "Bills to a page: up to 1,000, or batched 5,000. Unset: 250, or batched 30 seconds' worth",
  }),
  BILLONCE_RETRY_SCHEDULE: retrySchedule.optional().meta({
    readBy: 'Whoever approves',
    description:
      'The gap before each retry of a decline: up to eight, or `none`. A series may have its own. Unset: `1d,3d,5d,7d`, or fewer for weeks and days',
  }),
  BILLONCE_COLLECTION_WINDOW: duration.optional().meta({
    readBy: 'Whoever approves',
    description:
      'How long a run collects, from its latest approval. A series may have its own. Unset: `21d`, or less for weeks and days',
  }),
  BILLONCE_SETTLE_WAIT: duration.prefault('10s').meta({
    readBy: 'Worker',
    description:
      'The first wait after an attempt with an unknown outcome. It doubles, up to 32 times this',
  }),
  BILLONCE_PARTIAL_REFUND_WAIT: duration.prefault('24h').meta({
    readBy: 'Worker',
    description: 'The wait before a partial refund that met a 500 is sent anew',
  }),
  BILLONCE_POLL_INTERVAL: duration.prefault('5m').meta({
    readBy: 'Worker',
    description:
      "How often Stripe's events are read, and Temporal's Schedules rebuilt (at least hourly). Applied as a worker starts",
  }),
  BILLONCE_WEBHOOK_URL: webhookUrl.optional().meta({
    readBy: 'Worker',
    description:
      'The receiver of notifications: `https`, unless it is on the same machine. `none` turns them off and discards those waiting',
  }),
  BILLONCE_WEBHOOK_SECRET: webhookSecret.optional().meta({
    readBy: 'Worker',
    description:
      'Signs notifications: 24 bytes or more, as from `echo whsec_$(openssl rand -base64 32)`',
  }),
  BILLONCE_SMTP_URL: smtpUrl.optional().meta({
    readBy: 'Worker',
    description:
      'Turns on e-mail to customers: `smtp://USER:PASSWORD@HOST:587` or `smtps://…`. Another machine must offer TLS, unless `?tls=off`. `none` turns it off and discards what waits',
  }),
  BILLONCE_MAIL_FROM: z
    .string()
    .regex(NAMED_MAIL_ADDRESS, 'must be one address, as in Acme <billing@example.com>')
    .optional()
    .meta({
      readBy: 'Worker',
      description: 'The sender, who also gets replies: `Acme <billing@example.com>`',
    }),
  BILLONCE_MAIL_REDIRECT: z.string().regex(MAIL_ADDRESS, 'must be one address').optional().meta({
    readBy: 'Worker',
    description: 'With a test key, all e-mail goes here. Unset: nowhere. A live key ignores it',
  }),
  BILLONCE_MAIL_TEMPLATES_PATH: z
    .string()
    .transform((path) => resolve(path))
    .optional()
    .meta({
      readBy: 'Worker, commands',
      description: 'A folder of templates that replace the built-in ones',
    }),
  BILLONCE_MAIL_RUN_CAP: count.optional().meta({
    readBy: 'Worker',
    description: 'The most messages for one run. Unset: as many as it has bills, and at least 200',
  }),
  BILLONCE_CONSOLE_URL: consoleUrl.optional().meta({
    readBy: 'Console, worker, commands',
    description:
      'Where people reach the console: `https`, unless on the same machine. Unset: the embedded one',
  }),
  BILLONCE_OIDC_ISSUER: privateUrl.optional().meta({
    readBy: 'Console',
    description: "Turns on sign-in by OpenID Connect: the provider's issuer URL",
  }),
  BILLONCE_OIDC_CLIENT_ID: z.string().optional().meta({
    readBy: 'Console',
    description: "The console's client id at that provider",
  }),
  BILLONCE_OIDC_CLIENT_SECRET: z.string().optional().meta({
    readBy: 'Console',
    description: 'Its secret. Unset: a public client',
  }),
  BILLONCE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info').meta({
    readBy: 'Vault, worker, console',
    description: 'The lowest level that is logged',
  }),
});

export type Settings = z.infer<typeof settingsSchema>;
export type Environment = Record<string, string | undefined>;

/** Adds `.env` from the current folder to the environment. What is already set wins. */
export function loadDotEnv(): void {
  if (existsSync('.env')) process.loadEnvFile();
}

/**
 * An empty value counts as unset, as it does in `docker-compose.yml` and most `.env` files. The
 * secrets that it reads are redacted in logs and messages from then on.
 */
export function readSettings(environment: Environment = process.env): Settings {
  for (const name of OPAQUE_SECRETS) keepSecret(environment[name]?.trim().replace(/^whsec_/, ''));
  const given = Object.entries(environment)
    .map(([name, value]) => [name, value?.trim()] as const)
    .filter(([, value]) => value);
  const parsed = settingsSchema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Refusal(
    'Fix these settings, in the environment or .env:',
    parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`),
    'invalid_settings',
  );
}

export function required(
  settings: Settings,
  name: keyof Settings & ('DATABASE_URL' | `TEMPORAL_${string}` | `BILLONCE_VAULT_${string}`),
): string {
  const value = settings[name];
  if (value !== undefined) return value;
  throw new Refusal(`Set ${name}, in the environment or in .env.`, [], 'invalid_settings');
}
