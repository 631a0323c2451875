import { existsSync } from 'node:fs';
import { z } from 'zod';
import { parseDurationMs } from './duration.js';
import { Refusal } from './errors.js';
import { keepSecret } from './secrets.js';

const duration = z
  .string()
  .transform(parseDurationMs)
  .pipe(z.number('must be a time such as 30s, 5m, 12h or 3d').positive('must be above zero'));

const count = z.coerce.number('must be a number').int('must be a whole number').min(1);
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

/** Stripe advises at most eight retries, which also keeps inside the card networks' limits. */
const MAX_RETRIES = 8;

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

/** Secrets that no pattern would recognise. */
const SHAPELESS_SECRETS = [
  'BILLONCE_VAULT_TOKEN',
  'BILLONCE_VAULT_WORKER_TOKEN',
  'BILLONCE_WEBHOOK_SECRET',
  'TEMPORAL_API_KEY',
  'PGPASSWORD',
];

/** Every setting, under the name that users give it. Times come out in milliseconds. */
const schema = z.object({
  STRIPE_SECRET_KEY: z
    .string()
    .regex(/^[sr]k_(live|test)_\S+$/, 'must be a secret (sk_...) or restricted (rk_...) Stripe key')
    .optional(),
  STRIPE_API_BASE: httpUrl.optional(),
  DATABASE_URL: z.string().optional(),
  TEMPORAL_ADDRESS: z.string().optional(),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  BILLONCE_TASK_QUEUE: z.string().default('billonce'),
  BILLONCE_TEMPORAL_UI_URL: httpUrl.optional(),
  BILLONCE_VAULT_URL: httpUrl.optional(),
  BILLONCE_VAULT_TOKEN: z.string().optional(),
  BILLONCE_VAULT_WORKER_TOKEN: z.string().optional(),
  BILLONCE_HOME: z.string().optional(),
  BILLONCE_SOURCE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must be a postgres:// URL')
    .optional(),
  BILLONCE_CACHE: z.string().optional(),
  BILLONCE_TEMPORAL_CLI: z.string().optional(),
  BILLONCE_STRIPE_RATE: count.optional(),
  BILLONCE_STRIPE_CONCURRENCY: count.optional(),
  BILLONCE_STRIPE_TIMEOUT: duration.prefault('40s'),
  BILLONCE_PAGE_SIZE: count.max(5000).optional(),
  BILLONCE_RETRY_SCHEDULE: retrySchedule.prefault('1d,3d,5d,7d'),
  BILLONCE_COLLECTION_WINDOW: duration.prefault('21d'),
  BILLONCE_SETTLE_WAIT: duration.prefault('10s'),
  BILLONCE_PARTIAL_REFUND_WAIT: duration.prefault('24h'),
  BILLONCE_POLL_INTERVAL: duration.prefault('5m'),
  BILLONCE_WEBHOOK_URL: webhookUrl.optional(),
  BILLONCE_WEBHOOK_SECRET: webhookSecret.optional(),
  BILLONCE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

export type Settings = z.infer<typeof schema>;
export type Environment = Record<string, string | undefined>;

/** Adds `.env` from the current folder to the environment. What is already set wins. */
export function loadDotEnv(): void {
  if (existsSync('.env')) process.loadEnvFile();
}

/**
 * An empty value counts as unset, as it does in `docker-compose.yml` and most `.env` files. The
 * secrets that it reads are blanked in logs and messages from then on.
 */
export function readSettings(environment: Environment = process.env): Settings {
  for (const name of SHAPELESS_SECRETS)
    keepSecret(environment[name]?.trim().replace(/^whsec_/, ''));
  const given = Object.entries(environment)
    .map(([name, value]) => [name, value?.trim()] as const)
    .filter(([, value]) => value);
  const parsed = schema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Refusal(
    'Mend these settings, in the environment or .env:',
    parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`),
  );
}
