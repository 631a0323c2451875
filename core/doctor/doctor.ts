import { runningServices } from '../../embedded/services.js';
import { type CallOptions, checkOptions } from '../call.js';
import { findWriteStall } from '../runs/write-check.js';
import { openDatabase } from '../platform/database.js';
import { type Environment, type Settings, readSettings } from '../platform/settings.js';
import { findDiskStall } from '../runs/stall.js';
import { Examination, type Finding, TIMEOUT_MS, failed, ok } from './examination.js';
import { examineLedger } from './ledger.js';
import { examineMail } from './mail.js';
import { judgeSettings } from './settings.js';
import { examineStripe } from './stripe.js';
import { examineTemporal } from './temporal.js';
import { examineVault } from './vault.js';

export async function doctor(
  options: CallOptions = {},
): Promise<{ ok: boolean; checks: Finding[] }> {
  checkOptions(options, {});
  const { environment = process.env } = options;
  const exam = new Examination();
  let settings: Settings | undefined;
  await exam.check('settings', () => {
    settings = runningServices(environment);
    return judgeSettings(readSettings(environment), environment);
  });
  if (settings) await examineServers(exam, settings, environment);
  const checks = exam.findings;
  return { ok: checks.every(({ status }) => status !== 'failed'), checks };
}

/** Side by side, so that several dead servers take no longer than one. */
async function examineServers(
  exam: Examination,
  settings: Settings,
  environment: Environment,
): Promise<void> {
  const { DATABASE_URL: databaseUrl, BILLONCE_VAULT_URL: vaultUrl } = settings;
  const limits = { connectionTimeoutMillis: TIMEOUT_MS, query_timeout: TIMEOUT_MS };
  const database = databaseUrl === undefined ? undefined : openDatabase(databaseUrl, limits);
  const ledger = examineLedger(exam, settings, database).then((readable) =>
    readable ? database : undefined,
  );
  await Promise.all([
    ledger.then((readable) =>
      exam.check('disk', async () => {
        const stall = findDiskStall(environment) ?? (readable && (await findWriteStall(readable)));
        if (stall) return failed(stall.cause, stall.remedy);
        return readable ? ok('has room') : { status: 'skipped', detail: 'waits on the database' };
      }),
    ),
    examineMail(exam, settings, ledger),
    examineTemporal(exam, settings, environment),
    examineVault(exam, settings).then(async (vault) => {
      const mailIsOn = settings.BILLONCE_SMTP_URL !== undefined;
      if (vault && vaultUrl) await examineStripe(exam, vault, vaultUrl, ledger, mailIsOn);
    }),
  ]);
  await database?.end();
}
