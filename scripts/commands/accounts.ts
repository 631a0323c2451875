import { Argument, Command } from 'commander';
import {
  ACCOUNT_ROLES,
  type AccountRole,
  JOURNAL_FORMATS,
  type JournalFormat,
} from '../../core/domain/journals.js';
import { Refusal, setAccounts, showAccounts } from '../../core/index.js';
import { printTable } from '../output/table.js';
import { printJson } from '../output/terminal.js';

export const command = new Command('accounts')
  .addArgument(new Argument('<format>', 'the accounting program').choices(JOURNAL_FORMATS))
  .argument('[changes...]', 'such as fees=404; the value default clears one')
  .option('--json', 'print one JSON document')
  .action(async (format: JournalFormat, changes: string[], { json }: { json?: true }) => {
    const accounts = await (changes.length === 0
      ? showAccounts(format)
      : setAccounts(format, { accounts: Object.fromEntries(changes.map(changeFrom)) }));
    if (json) printJson({ format, accounts });
    else {
      printTable(
        ['Role', 'Name', 'For'],
        Object.entries(accounts).map(([role, name]) => [
          role,
          name,
          ACCOUNT_ROLES[role as AccountRole],
        ]),
      );
    }
  });

function changeFrom(text: string): [role: string, name: string | null] {
  const [, role, name] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (role === undefined || name === undefined) {
    throw new Refusal(`"${text}" is not a change. Write ROLE=NAME, such as fees=404.`);
  }
  return [role, name === 'default' ? null : name];
}
