import { Command } from 'commander';
import { ledgerSchema } from '../../ledger/schema.js';
import { openDatabase } from '../../platform/database.js';
import { migrate } from '../../platform/migrations.js';
import { required } from '../../runs/connections.js';
import { ensureServices } from '../../stack/services.js';
import { vaultSchema } from '../../vault/schema.js';
import { print, printJson } from '../output/terminal.js';

const SCHEMAS = { ledger: ledgerSchema, vault: vaultSchema };

export const command = new Command('migrate')
  .option('--json', 'print one JSON document')
  .action(async ({ json }: { json?: true }) => {
    const database = openDatabase(required(await ensureServices(['database']), 'DATABASE_URL'));
    const applied: Record<string, string[]> = {};
    try {
      for (const [name, schema] of Object.entries(SCHEMAS)) {
        applied[name] = await migrate(database, schema);
      }
    } finally {
      await database.end();
    }
    if (json) return printJson({ applied });
    for (const [name, migrations] of Object.entries(applied)) {
      print(
        `${name}: ${migrations.length > 0 ? `applied ${migrations.join(', ')}` : 'up to date'}`,
      );
    }
  });
