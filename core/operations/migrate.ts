import { z } from 'zod';
import { Home } from '../../embedded/home.js';
import { ensureServices } from '../../embedded/services.js';
import { vaultDatabaseUrl } from '../../embedded/vault-database.js';
import { vaultSchema } from '../../vault/schema.js';
import { type CallOptions, checkOptions } from '../call.js';
import { SCHEMA_NAMES, type SchemaName } from '../domain/option-values.js';
import { ledgerSchema } from '../ledger/schema.js';
import { openDatabase } from '../platform/database.js';
import { migrate as upgrade } from '../platform/migrations.js';
import { readSettings, required } from '../platform/settings.js';

const SCHEMAS = { ledger: ledgerSchema, vault: vaultSchema };

/** By default it upgrades both schemas, or with `BILLONCE_VAULT_URL` only the ledger. */
export async function migrate(
  options: CallOptions & { schema?: SchemaName } = {},
): Promise<{ applied: Partial<Record<SchemaName, string[]>> }> {
  checkOptions(options, { schema: z.enum(SCHEMA_NAMES) });
  const { environment = process.env } = options;
  // A vault that runs elsewhere may have a database or a user of its own.
  const isVaultElsewhere = readSettings(environment).BILLONCE_VAULT_URL !== undefined;
  const only = options.schema ?? (isVaultElsewhere ? 'ledger' : undefined);
  const url = required(await ensureServices(['database'], environment), 'DATABASE_URL');
  const urls = { ledger: url, vault: vaultDatabaseUrl(url, Home.of(environment)) };
  const applied: Partial<Record<SchemaName, string[]>> = {};
  for (const name of only ? [only] : SCHEMA_NAMES) {
    const database = openDatabase(urls[name]);
    applied[name] = await upgrade(database, SCHEMAS[name]).finally(() => database.end());
  }
  return { applied };
}
