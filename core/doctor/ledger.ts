import pg from 'pg';
import { ledgerSchema } from '../ledger/schema.js';
import { webhookQueueStatus } from '../notifications/webhook-queue.js';
import { senderFor } from '../notifications/receiver.js';
import { type Database, openDatabase } from '../platform/database.js';
import { messageOf } from '../platform/errors.js';
import { pendingMigrations } from '../platform/migrations.js';
import type { Settings } from '../platform/settings.js';
import { Home } from '../../embedded/home.js';
import { vaultDatabaseUrl } from '../../embedded/vault-database.js';
import { vaultSchema } from '../../vault/schema.js';
import {
  type Examination,
  TIMEOUT_MS,
  type Verdict,
  failed,
  notRunning,
  ok,
  warning,
} from './examination.js';

/** The same threshold as the alert in examples/alerts.yml. */
const STALE_SECONDS = 15 * 60;
const NOT_ALLOWED = '42501';

/** Says whether the ledger can be read. */
export async function examineLedger(
  exam: Examination,
  settings: Settings,
  database: Database | undefined,
): Promise<boolean> {
  const reachable = await exam.check(
    'database',
    () => (database ? judgeDatabase(database).catch(judgeTls) : notRunning('DATABASE_URL')),
    'Check that PostgreSQL is up, and the address, user and password in DATABASE_URL.',
  );
  if (!reachable || !database) return false;

  await exam.check('vault schema', () => judgeVaultSchema(settings));
  const current = await exam.check('ledger schema', async () =>
    judgeSchema(await pendingMigrations(database, ledgerSchema), 'ledger'),
  );
  if (current) await exam.check('notifications', () => judgeWebhookQueue(database, settings));
  return current;
}

async function judgeDatabase(database: Database): Promise<Verdict> {
  const { rows } = await database.query<{ version: string; readOnly: boolean }>(
    `SELECT current_setting('server_version') AS version,
       current_setting('transaction_read_only')::boolean AS "readOnly"`,
  );
  const [{ version, readOnly }] = rows as [(typeof rows)[number]];
  return readOnly
    ? failed('it is read-only', 'Point DATABASE_URL at the primary, with a user who may write.')
    : ok(`PostgreSQL ${version}`);
}

/** What goes wrong before any password is sent, by the error's message. The first match counts. */
const TLS_REMEDIES = [
  [/altnames/, "Use the host name that the server's certificate is for in DATABASE_URL."],
  [
    /certificate (has expired|is not yet valid)/,
    "Have the server's certificate renewed, or check this machine's clock.",
  ],
  [
    /client certificate|certificate (required|authentication)|alert (bad certificate|unknown ca)/,
    'Name a client certificate that the server accepts, with sslcert and sslkey in DATABASE_URL.',
  ],
  [
    /certificate/,
    "The server's certificate is not from an authority that billonce trusts. Download your " +
      "provider's CA file, and add sslrootcert=ITS_PATH to DATABASE_URL.",
  ],
  [/does not support SSL/, 'Turn on TLS in PostgreSQL, or take sslmode out of DATABASE_URL.'],
  [
    /pg_hba\.conf/,
    'Have the server admit this machine and user, and check sslmode in DATABASE_URL.',
  ],
] as const;

function judgeTls(error: unknown): Verdict {
  const message = messageOf(error);
  const known = TLS_REMEDIES.find(([pattern]) => pattern.test(message));
  if (known === undefined) throw error;
  return failed(message, known[1]);
}

function judgeSchema(pending: string[], name: string): Verdict {
  return pending.length === 0
    ? ok('up to date')
    : failed(`lacks ${pending.join(', ')}`, `Run \`billonce migrate ${name}\`.`);
}

/** A vault may have a database or a user of its own. It then upgrades its schema as it starts. */
async function judgeVaultSchema(settings: Settings): Promise<Verdict> {
  const url = vaultDatabaseUrl(
    settings.DATABASE_URL ?? '',
    Home.of({ BILLONCE_HOME: settings.BILLONCE_HOME }),
  );
  const limits = { connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS };
  const database = openDatabase(url, limits);
  const elsewhere: Verdict = { status: 'skipped', detail: 'not to be seen in this database' };
  try {
    const { rowCount } = await database.query('SELECT FROM pg_namespace WHERE nspname = $1', [
      vaultSchema.name,
    ]);
    return rowCount
      ? judgeSchema(await pendingMigrations(database, vaultSchema), 'vault')
      : elsewhere;
  } catch (error) {
    if (error instanceof pg.DatabaseError && error.code === NOT_ALLOWED) return elsewhere;
    throw error;
  } finally {
    await database.end();
  }
}

async function judgeWebhookQueue(database: Database, settings: Settings): Promise<Verdict> {
  const wanted = senderFor(settings) !== undefined;
  const { hasReceiver, waiting, oldestSeconds, lastError } = await webhookQueueStatus(database);
  if (!hasReceiver) {
    return wanted
      ? failed('no worker has taken up BILLONCE_WEBHOOK_URL', 'Restart the workers with it set.')
      : ok('off; BILLONCE_WEBHOOK_URL turns them on');
  }
  const stale = oldestSeconds > STALE_SECONDS;
  if (!stale && lastError === null) return ok(`${waiting} waiting`);
  return (stale ? failed : warning)(
    `${waiting} waiting, the oldest for ${Math.round(oldestSeconds / 60)} min: ${lastError ?? 'not yet tried'}`,
    "Check that the receiver is up, and the workers' BILLONCE_WEBHOOK_URL and " +
      'BILLONCE_WEBHOOK_SECRET. Nothing is lost meanwhile.',
  );
}
