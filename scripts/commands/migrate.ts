import { Argument, Command } from 'commander';
import { required } from '../../core/connections.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { openDatabase } from '../../core/platform/database.js';
import { migrate } from '../../core/platform/migrations.js';
import { readSettings } from '../../core/platform/settings.js';
import { Home } from '../../embedded/home.js';
import { ensureServices } from '../../embedded/services.js';
import { vaultDatabaseUrl } from '../../embedded/vault-database.js';
import { vaultSchema } from '../../vault/schema.js';
import { print, printJson } from '../output/terminal.js';

const SCHEMAS = { ledger: ledgerSchema, vault: vaultSchema };
type Name = keyof typeof SCHEMAS;
const NAMES = Object.keys(SCHEMAS) as Name[];

export const command = new Command('migrate')
  .addArgument(
    new Argument('[schema]', 'default: both, or with BILLONCE_VAULT_URL the ledger').choices(NAMES),
  )
  .option('--json', 'print one JSON document')
  .action(async (only: Name | undefined, { json }: { json?: true }) => {
    // A vault that runs elsewhere may have a database or a user of its own.
    const named = only ?? (readSettings().BILLONCE_VAULT_URL === undefined ? undefined : 'ledger');
    const url = required(await ensureServices(['database']), 'DATABASE_URL');
    const urls = { ledger: url, vault: vaultDatabaseUrl(url, Home.of(process.env)) };
    const applied: Record<string, string[]> = {};
    for (const name of named ? [named] : NAMES) {
      const database = openDatabase(urls[name]);
      applied[name] = await migrate(database, SCHEMAS[name]).finally(() => database.end());
    }
    if (json) {
      printJson({ applied });
      return;
    }
    for (const [name, migrations] of Object.entries(applied)) {
      print(
        `${name}: ${migrations.length > 0 ? `applied ${migrations.join(', ')}` : 'up to date'}`,
      );
    }
  });
