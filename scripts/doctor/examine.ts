import { findWriteStall } from '../../core/ledger/write-check.js';
import { openDatabase } from '../../core/platform/database.js';
import { type Environment, type Settings, readSettings } from '../../core/platform/settings.js';
import { findDiskStall } from '../../core/runs/stall.js';
import { runningServices } from '../../embedded/services.js';
import { Examination, type Finding, PATIENCE_MS, failed, ok } from './examination.js';
import { examineLedger } from './ledger.js';
import { judgeSettings } from './settings.js';
import { examineStripe } from './stripe.js';
import { examineTemporal } from './temporal.js';
import { examineVault } from './vault.js';

/** Looks at an installation as it is: starts no service, and changes nothing in the ledger. */
export async function examine(environment: Environment): Promise<Finding[]> {
  const exam = new Examination();
  let settings: Settings | undefined;
  await exam.check('settings', () => {
    settings = runningServices(environment);
    return judgeSettings(readSettings(environment), environment);
  });
  if (settings) await examineServers(exam, settings, environment);
  return exam.findings;
}

/** Side by side, so that several dead servers take no longer than one. */
async function examineServers(
  exam: Examination,
  settings: Settings,
  environment: Environment,
): Promise<void> {
  const { DATABASE_URL: databaseUrl, BILLONCE_VAULT_URL: vaultUrl } = settings;
  const limits = { connectionTimeoutMillis: PATIENCE_MS, query_timeout: PATIENCE_MS };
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
    examineTemporal(exam, settings, environment),
    examineVault(exam, settings).then(async (vault) => {
      if (vault && vaultUrl) await examineStripe(exam, vault, vaultUrl, ledger);
    }),
  ]);
  await database?.end();
}
