import { v5 as uuidFrom } from 'uuid';
import type { Queryable, Transaction } from '../../platform/database.js';
import type { Draft } from './rules.js';
import type { Submission } from './smtp.js';

/** Leaves room for a customer to try a second card and a third. */
const MAX_MESSAGES_PER_DAY = 3;
const LEAST_RUN_CAP = 200;

export interface Allowance {
  customerCappedUntil: Date | null;
  runIsCapped: boolean;
}

/** The same for the same news, in any worker and in a restored ledger. */
export function messageIdOf({ customer, series, period, bills }: Draft): string {
  const news = bills.flatMap(({ key, news }) => news.map((item) => `${key} ${item}`));
  return uuidFrom(JSON.stringify([customer, series, period, news]), uuidFrom.URL);
}

/** Until the transaction ends, nobody else claims a message to this customer or for this run. */
export async function lockCaps(
  transaction: Transaction,
  { customer, series, period }: Draft,
): Promise<void> {
  await transaction.query(
    "SELECT pg_advisory_xact_lock(hashtext('billonce.messages'), hashtext($1))",
    [customer],
  );
  await transaction.query(
    `INSERT INTO billonce.message_counts AS counts VALUES ($1, $2, 0)
     ON CONFLICT (series, period) DO UPDATE SET messages = counts.messages`,
    [series, period],
  );
}

export async function readAllowance(
  database: Queryable,
  { customer, series, period, bills }: Draft,
  runCap: number | undefined,
): Promise<Allowance> {
  const { rows } = await database.query<Allowance>(
    `SELECT (
       SELECT at + interval '1 day' FROM billonce.messages
       WHERE customer = $1 AND status IN ('sent', 'unknown') AND at > now() - interval '1 day'
       ORDER BY at DESC OFFSET $4 - 1 LIMIT 1
     ) AS "customerCappedUntil",
     EXISTS (
       SELECT FROM billonce.message_counts WHERE (series, period) = ($2, $3)
         -- Ahead of a run a customer has one message, so the default cap could not be passed.
         AND messages >= coalesce($5, CASE WHEN $6 THEN greatest($7, (
           SELECT sum(bills) FROM billonce.tallies JOIN billonce.runs ON runs.id = run_id
           WHERE (series, period) = ($2, $3))) END)
     ) AS "runIsCapped"`,
    [customer, series, period, MAX_MESSAGES_PER_DAY, runCap, bills.length > 0, LEAST_RUN_CAP],
  );
  return rows[0] as Allowance;
}

/** Stores the message as unknown, which it stays if the worker dies. False if it is already taken. */
export async function claimMessage(
  transaction: Transaction,
  draft: Draft,
  { address, hasLink }: { address: string | null; hasLink: boolean },
): Promise<boolean> {
  const { customer, series, period, kind, bills } = draft;
  const id = messageIdOf(draft);
  const { rowCount } = await transaction.query(
    `INSERT INTO billonce.messages (id, customer, series, period, kind, status, address, has_link)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
     ON CONFLICT (id) DO UPDATE SET (kind, status, address, has_link, at, detail) = ($5, $6, $7, $8, now(), NULL)
     WHERE messages.status IN ('deferred', 'no_address')`,
    [id, customer, series, period, kind, address ? 'unknown' : 'no_address', address, hasLink],
  );
  if (rowCount === 0) return false;
  await transaction.query('DELETE FROM billonce.message_bills WHERE message_id = $1', [id]);
  await transaction.query(
    `WITH counted AS (
       UPDATE billonce.message_counts SET messages = messages + 1 WHERE (series, period) = ($3, $4) AND $5
     )
     INSERT INTO billonce.message_bills (message_id, bill_key, need, payment_method, news)
     SELECT $1, * FROM json_to_recordset($2) AS bill (key text, need text, "paymentMethod" text, news text[])`,
    [id, JSON.stringify(bills), series, period, address !== null],
  );
  return true;
}

/** A message that certainly did not go gives its share of the run's cap back. */
export async function recordSubmission(
  database: Queryable,
  id: string,
  { status, detail }: Submission,
): Promise<void> {
  await database.query(
    `WITH message AS (UPDATE billonce.messages SET status = $2, detail = $3 WHERE id = $1 RETURNING *)
     UPDATE billonce.message_counts AS counts SET messages = messages - 1 FROM message
     WHERE (counts.series, counts.period) = (message.series, message.period)
       AND status IN ('deferred', 'refused')`,
    [id, status, detail],
  );
}
