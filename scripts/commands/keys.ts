import { Command, InvalidArgumentError, Option } from 'commander';
import { parseMoney } from '../../core/domain/money.js';
import { parseDurationMs } from '../../core/platform/duration.js';
import { Refusal } from '../../core/platform/errors.js';
import { ensureServices } from '../../embedded/services.js';
import { VaultClient, VaultError } from '../../vault/client.js';
import type { AuditRequest, MinorByCurrency, Page } from '../../vault/protocol.js';
import { printAudit, printAuditCsv, printKey, printKeys } from '../output/keys.js';
import { print, printJson, say } from '../output/terminal.js';

interface MintOptions {
  label: string;
  allow: string[];
  expires: string;
  dailyUsdCap?: number;
  cap?: MinorByCurrency;
  customerCap?: MinorByCurrency;
  allowRepeatPayments?: boolean;
  refuseRandomKeys?: boolean;
  json?: boolean;
}

interface AuditOptions extends Pick<AuditRequest, 'customer' | 'only'> {
  key?: string;
  limit?: number;
  csv?: boolean;
  json?: boolean;
}

const PAGE_SIZE = 1000;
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
  .action(async (options: MintOptions) => {
    const key = await withVault((vault) =>
      vault.mintKey({
        label: options.label,
        allowed_endpoints: options.allow,
        expires_at: expiryOf(options.expires),
        daily_usd_cap: options.dailyUsdCap,
        lifetime_caps: options.cap,
        per_customer_caps: options.customerCap,
        allow_repeat_payments: options.allowRepeatPayments,
        refuse_random_idempotency_keys: options.refuseRandomKeys,
      }),
    );
    if (options.json) {
      printJson(key);
      return;
    }
    say(`Minted ${key.key_id}, good until ${key.expires_at ?? ''}. Its secret is shown only now:`);
    // `print` would blank it, as it does every secret.
    process.stdout.write(`${key.vault_key}\n`);
  });

command
  .command('list', { isDefault: true })
  .description('List the keys, newest first')
  .allowExcessArguments(false)
  .option(...JSON_OPTION)
  .action(async ({ json }: { json?: boolean }) => {
    const keys = await withVault((vault) =>
      collect(
        walk(
          (startingAfter) => vault.listKeys({ startingAfter, limit: PAGE_SIZE }),
          (key) => key.key_id,
        ),
      ),
    );
    if (json) printJson({ keys });
    else printKeys(keys);
  });

command
  .command('show <key-id>')
  .description("Show a key's limits and what it has spent")
  .option(...JSON_OPTION)
  .action(async (keyId: string, { json }: { json?: boolean }) => {
    const key = await withVault((vault) => vault.getKey(checkedKeyId(keyId)));
    if (json) printJson(key);
    else printKey(key);
  });

command
  .command('revoke <key-id>')
  .description("Kill a key on every replica; a run's key takes its grant with it")
  .option(...JSON_OPTION)
  .action(async (keyId: string, { json }: { json?: boolean }) => {
    const key = await withVault((vault) => vault.revokeKey(checkedKeyId(keyId)));
    if (json) printJson(key);
    else print(`Revoked ${key.key_id} (${key.label}). No new request leaves for Stripe under it.`);
  });

command
  .command('audit')
  .description('Show or export the requests that the vault was sent, newest first')
  .option('--key <key-id>', 'only those under this key', checkedKeyId)
  .option('--customer <id>', 'only those about this customer')
  .addOption(new Option('--only <kind>', 'only these').choices(['refused', 'duplicates']))
  .option('--limit <count>', `default: ${AUDIT_ROWS_SHOWN}, or all with --csv`, parseCount)
  .addOption(new Option('--csv', 'export as CSV, with amounts in minor units').conflicts('json'))
  .option(...JSON_OPTION)
  .action((options: AuditOptions) =>
    withVault(async (vault) => {
      const { key: keyId, customer, only, csv } = options;
      const most = options.limit ?? (csv ? Infinity : AUDIT_ROWS_SHOWN);
      const limit = Math.min(most, PAGE_SIZE);
      const entries = walk(
        (startingAfter) => vault.listAudit({ keyId, customer, only, startingAfter, limit }),
        (entry) => entry.id,
        most,
      );
      if (csv) await printAuditCsv(entries);
      else if (options.json) printJson({ entries: await collect(entries) });
      else printAudit(await collect(entries));
    }),
  );

async function withVault<Result>(use: (vault: VaultClient) => Promise<Result>): Promise<Result> {
  const { BILLONCE_VAULT_URL: url, BILLONCE_VAULT_TOKEN: token } = await ensureServices(['vault']);
  if (url === undefined || token === undefined) {
    throw new Refusal("Set BILLONCE_VAULT_TOKEN to the vault's admin token.");
  }
  try {
    return await use(new VaultClient(url, token));
  } catch (error) {
    const refused = error instanceof VaultError && error.status >= 400 && error.status < 500;
    throw refused ? new Refusal(error.message) : error;
  }
}

async function* walk<Item>(
  fetchPage: (startingAfter?: string) => Promise<Page<Item>>,
  idOf: (item: Item) => string,
  most = Infinity,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  for (let left = most; left > 0; left -= PAGE_SIZE) {
    const page = await fetchPage(cursor);
    yield* page.data.slice(0, left);
    const last = page.data.at(-1);
    if (!page.has_more || last === undefined) return;
    cursor = idOf(last);
  }
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Keeps a secret that was pasted by mistake out of URLs and logs. */
function checkedKeyId(text: string): string {
  if (/^key_[0-9a-f]{32}$/.test(text)) return text;
  throw new Refusal("Give the key's id (key_...), as `billonce keys list` shows it.");
}

function expiryOf(when: string): string {
  const durationMs = parseDurationMs(when);
  return durationMs === undefined ? when : new Date(Date.now() + durationMs).toISOString();
}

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

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above zero.');
}
