import { Command, InvalidArgumentError, Option } from 'commander';
import { parseMoney } from '../../core/domain/money.js';
import {
  type AuditOptions,
  type MintOptions,
  type PageOptions,
  listAudit,
  listKeys,
  mintKey,
  revokeKey,
  showKey,
} from '../../core/index.js';
import type { MinorByCurrency } from '../../vault/protocol.js';
import { printAudit, printAuditCsv, printKey, printKeys } from '../output/keys.js';
import { print, printJson, printSecret, say } from '../output/terminal.js';
import { allOf, countFrom, itemsOf } from '../pages.js';

type AuditFlags = AuditOptions & { csv?: boolean; json?: boolean };

const AUDIT_ROWS_SHOWN = 50;
const JSON_OPTION = ['--json', 'print JSON'] as const;

export const command = new Command('keys');

command
  .command('mint')
  .description('Make a key for a Stripe client; its secret is shown once')
  .requiredOption('--label <text>', 'what the key is for')
  .requiredOption('--allow <endpoint...>', 'such as /v1/charges or "GET /v1/customers/:id"')
  .option('--expires <when>', 'such as 12h, 30d or 2027-02-19T23:59:59Z', '1d')
  .option('--daily-usd-cap <dollars>', 'the most it may move in a UTC day', parseDollars)
  .option('--cap <currency=amount...>', 'the most it may ever move, such as eur=5000', addCap)
  .option('--customer-cap <currency=amount...>', 'the most it may charge one customer', addCap)
  .option('--allow-repeat-payments', 'let it charge a customer the same amount more than once')
  .option('--refuse-random-keys', 'refuse idempotency keys that hold a random UUID')
  .option(...JSON_OPTION)
  .action(async ({ json, ...options }: MintOptions & { json?: boolean }) => {
    const key = await mintKey(options);
    if (json) {
      printJson(key);
      return;
    }
    say(`Minted ${key.key_id}, good until ${key.expires_at ?? ''}. Its secret is shown only now:`);
    printSecret(key.vault_key);
  });

command
  .command('list', { isDefault: true })
  .description('List the keys, newest first')
  .allowExcessArguments(false)
  .option(...JSON_OPTION)
  .action(async ({ json }: { json?: boolean }) => {
    const keys = await allOf(listKeys);
    if (json) printJson({ keys });
    else printKeys(keys);
  });

command
  .command('show <key-id>')
  .description("Show a key's limits and what it has spent")
  .option(...JSON_OPTION)
  .action(async (keyId: string, { json }: { json?: boolean }) => {
    const key = await showKey(keyId);
    if (json) printJson(key);
    else printKey(key);
  });

command
  .command('revoke <key-id>')
  .description("Kill a key on every replica; a run's key takes its grant with it")
  .option(...JSON_OPTION)
  .action(async (keyId: string, { json }: { json?: boolean }) => {
    const key = await revokeKey(keyId);
    if (json) printJson(key);
    else print(`Revoked ${key.key_id} (${key.label}). No new request leaves for Stripe under it.`);
  });

command
  .command('audit')
  .description('Show or export the requests that the vault was sent, newest first')
  .option('--key <key-id>', 'only those under this key')
  .option('--customer <id>', 'only those about this customer')
  .addOption(new Option('--only <kind>', 'only these').choices(['refused', 'duplicates']))
  .option('--limit <count>', `default: ${AUDIT_ROWS_SHOWN}, or all with --csv`, countFrom)
  .addOption(new Option('--csv', 'export as CSV, with amounts in minor units').conflicts('json'))
  .option(...JSON_OPTION)
  .action(async ({ csv, json, limit, ...filter }: AuditFlags) => {
    const list = (page: PageOptions): ReturnType<typeof listAudit> =>
      listAudit({ ...filter, ...page });
    if (csv) return printAuditCsv(itemsOf(list, limit));
    const entries = await allOf(list, limit ?? AUDIT_ROWS_SHOWN);
    if (json) printJson({ entries });
    else printAudit(entries);
  });

function minorUnitsOf(amount: string, currency: string): number {
  const parsed = parseMoney(amount, currency);
  if ('problem' in parsed) throw new InvalidArgumentError(parsed.problem);
  return parsed.amountMinor;
}

function parseDollars(text: string): number {
  return minorUnitsOf(text, 'usd') / 100;
}

function addCap(text: string, caps: MinorByCurrency | undefined): MinorByCurrency {
  const [, currency, amount] = /^([a-z]{3})=(.+)$/.exec(text.toLowerCase()) ?? [];
  if (!currency || !amount) throw new InvalidArgumentError('Write a cap like usd=14700.00.');
  return { ...caps, [currency]: minorUnitsOf(amount, currency) };
}
