import type { Match } from '../sources/types.js';
import type { Customer } from '../stripe/customers.js';
import type { Draft } from './drafts.js';

/** Text without its case and spacing. PostgreSQL's own folding would depend on the server's locale. */
export function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
}

/** People type e-mails and names. Ids and keys are made by programs, and their case counts. */
export function matching(match: Match): Pick<Draft, 'matchedBy' | 'aliasColumn'> {
  return {
    matchedBy: match.by === 'metadata' ? `metadata:${match.key}` : match.by,
    aliasColumn: match.by === 'email' || match.by === 'name' ? 'folded' : 'label',
  };
}

/** What a row must say to mean this customer, if any row can. */
export function aliasOf(customer: Customer, match: Match): string | undefined {
  if (match.by === 'id') return customer.id;
  const alias =
    match.by === 'metadata'
      ? new Map(Object.entries(customer.metadata)).get(match.key)?.trim()
      : fold(customer[match.by] ?? '');
  // No row holds these characters, and PostgreSQL cannot store all of them.
  return alias && !/[\p{Cc}\p{Cs}]/u.test(alias) ? alias : undefined;
}
