import { Argument, Command } from 'commander';
import { SCHEMA_NAMES, type SchemaName } from '../../core/domain/option-values.js';
import { migrate } from '../../core/index.js';
import { print, printJson } from '../output/terminal.js';

export const command = new Command('migrate')
  .addArgument(
    new Argument('[schema]', 'default: both, or with BILLONCE_VAULT_URL the ledger').choices(
      SCHEMA_NAMES,
    ),
  )
  .option('--json', 'print one JSON document')
  .action(async (schema: SchemaName | undefined, { json }: { json?: true }) => {
    const { applied } = await migrate({ schema });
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
