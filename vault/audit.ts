import type { Database } from '../core/platform/database.js';
import { pageOf } from './page.js';
import type { AuditEntry, AuditRequest, Page } from './protocol.js';

export async function listAudit(
  database: Database,
  { startingAfter, limit, keyId, customer, only }: AuditRequest,
): Promise<Page<AuditEntry>> {
  const { rows } = await database.query<AuditEntry>(
    `SELECT r.id, billonce_vault.iso_time(r.at) AS at, r.key_id, k.label AS key_label, r.caller,
            r.endpoint, r.customer, r.amount_minor AS amount, r.currency, r.idempotency_key,
            coalesce(r.refusal, a.refusal, 'allowed') AS verdict, r.possible_duplicate,
            a.stripe_status, a.stripe_request_id
     FROM billonce_vault.requests r
     LEFT JOIN billonce_vault.answers a ON a.request_id = r.id
     LEFT JOIN billonce_vault.keys k ON k.id = r.key_id
     WHERE ($1::uuid IS NULL OR r.id < $1)
       AND ($2::text IS NULL OR r.key_id = $2)
       AND ($3::text IS NULL OR r.customer = $3)
       AND CASE $4::text WHEN 'refused' THEN coalesce(r.refusal, a.refusal) IS NOT NULL
                         WHEN 'duplicates' THEN r.possible_duplicate ELSE true END
     ORDER BY r.id DESC LIMIT $5`,
    [startingAfter, keyId, customer, only, limit + 1],
  );
  return pageOf(rows, limit);
}
