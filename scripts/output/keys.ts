import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { formatMoney } from '../../core/domain/money.js';
import type { AuditEntry, Key, MinorByCurrency } from '../../vault/protocol.js';
import { printTable } from './table.js';
import { print } from './terminal.js';

// prettier-ignore
const AUDIT_COLUMNS: (keyof AuditEntry)[] = [
  'id', 'at', 'key_id', 'key_label', 'caller', 'endpoint', 'customer', 'amount', 'currency',
  'idempotency_key', 'verdict', 'possible_duplicate', 'stripe_status', 'stripe_request_id',
];

export function printKeys(keys: Key[]): void {
  printTable(
    ['Key', 'Label', 'Status', 'Expires', 'Spent'],
    keys.map((key) => [key.key_id, key.label, key.status, key.expires_at ?? '', sums(key.spent)]),
  );
}

export function printKey(key: Key): void {
  const usd = (dollars: number | null): string => sums({ usd: Math.round((dollars ?? 0) * 100) });
  const facts = {
    Key: key.key_id,
    Label: key.label,
    Status: key.status,
    Expires: key.expires_at ?? 'never',
    Grant: key.grant_id ?? '',
    Endpoints: key.allowed_endpoints.join(', '),
    'Daily cap': key.cap_usd === null ? '' : `${usd(key.cap_usd)}, ${usd(key.used_usd)} used today`,
    'Lifetime caps': sums(key.lifetime_caps),
    'Per customer': sums(key.per_customer_caps ?? {}),
    Spent: sums(key.spent) || 'nothing',
    'Repeat payments': key.allow_repeat_payments ? 'allowed' : 'refused',
  };
  for (const [name, value] of Object.entries(facts)) {
    if (value !== '') print(`${name.padEnd(17)}${value}`);
  }
}

export function printAudit(entries: AuditEntry[]): void {
  printTable(
    ['Time', 'Key', 'Request', 'Customer', 'Amount', 'Verdict', 'Stripe'],
    entries.map(({ amount, currency, ...entry }) => [
      entry.at,
      entry.key_label ?? '',
      entry.endpoint,
      entry.customer ?? '',
      amount === null || currency === null ? '' : sums({ [currency]: amount }),
      entry.verdict +
        (entry.possible_duplicate && entry.verdict === 'allowed' ? ', duplicate?' : ''),
      entry.stripe_status ?? (entry.verdict === 'allowed' ? 'no answer' : ''),
    ]),
    ['Amount'],
  );
}

export function printAuditCsv(entries: AsyncIterable<AuditEntry>): Promise<void> {
  const csv = stringify({
    header: true,
    columns: AUDIT_COLUMNS,
    escape_formulas: true,
    cast: { boolean: String },
  });
  return pipeline(entries, csv, process.stdout, { end: false });
}

function sums(amounts: MinorByCurrency): string {
  return Object.entries(amounts)
    .map(([currency, amountMinor]) => formatMoney({ amountMinor, currency }))
    .join(', ');
}
