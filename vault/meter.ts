import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../core/platform/database.js';
import { groupCommit } from '../core/platform/group-commit.js';
import type { Logger } from '../core/platform/logger.js';
import type { Evidence } from './answer.js';
import type { RefusalCode } from './protocol.js';
import type { ExceededCap } from './refusals.js';
import type { Effect } from './request.js';

/** A request as the audit records it, with what it would do or why it is already refused. */
export interface Claim extends Partial<Effect> {
  id: string;
  key_id?: string;
  caller: string;
  endpoint: string;
  /** The idempotency key as the audit may show it. */
  audited_key?: string;
  refusal?: RefusalCode;
}

export interface Verdict {
  refusal: RefusalCode | null;
  cap: ExceededCap | null;
  /** By the database's clock, to the microsecond. */
  admitted_at: string;
}

export interface Report extends Evidence {
  request_id: string;
  admitted_at?: string;
  action?: Effect['action'];
  idempotency_key?: string;
  digest?: string;
  stripe_status?: number;
  stripe_request_id?: string;
  refusal?: RefusalCode;
}

/** Small, since a request that waits for its group holds one of the places in flight. */
const SPACING_MS = 0.5;
const SETTLE_RETRY_MS = 250;
/** A replica that has missed this much of its heartbeat is taken for dead, and its locks lapse. */
const SILENCE = '4 seconds';
/** Beyond Stripe's timeout, how long a living replica may take over one request. */
const FLIGHT_MARGIN_MS = 30_000;

/** This replica's side of the metering in `definitions/`, a group of requests to a round trip. */
export class Meter {
  readonly #replicaId = randomUUID();
  readonly #database: Database;
  readonly #logger: Logger;
  readonly #longestFlightMs: number;
  #stopped = false;

  constructor(database: Database, upstreamTimeoutMs: number, logger: Logger) {
    this.#database = database;
    this.#logger = logger;
    this.#longestFlightMs = upstreamTimeoutMs + FLIGHT_MARGIN_MS;
  }

  /** Checks, reserves and audits. The reservation is on disk when this returns. */
  readonly admit = groupCommit(async (claims: Claim[]): Promise<Verdict[]> => {
    const { rows } = await this.#database.query<Verdict>(
      'SELECT * FROM billonce_vault.admit($1, $2, $3)',
      [this.#replicaId, `${this.#longestFlightMs} milliseconds`, JSON.stringify(claims)],
    );
    return rows;
  }, SPACING_MS);

  /** Never fails, as the caller is owed Stripe's answer. What cannot be written now is written later. */
  async settle(report: Report): Promise<void> {
    try {
      await this.#write(report);
    } catch (error) {
      this.#logger.warn({ err: error }, 'Could not record an answer; will keep trying');
      void this.#keepTrying(report);
    }
  }

  /** Returns how many replicas are alive. */
  async heartbeat(): Promise<number> {
    const { rows } = await this.#database.query<{ replicas: number }>(
      'SELECT billonce_vault.heartbeat($1, $2) AS replicas',
      [this.#replicaId, SILENCE],
    );
    return rows[0]?.replicas ?? 1;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#database
      .query('DELETE FROM billonce_vault.replicas WHERE id = $1', [this.#replicaId])
      .catch((error: unknown) => this.#logger.warn({ err: error }, 'Could not sign off'));
  }

  readonly #write = groupCommit(async (reports: Report[]): Promise<undefined[]> => {
    await this.#database.query('SELECT billonce_vault.settle($1)', [JSON.stringify(reports)]);
    return reports.map(() => undefined);
  }, SPACING_MS);

  /** Giving up is safe: the money stays reserved until a later answer settles it. */
  async #keepTrying(report: Report): Promise<void> {
    const giveUpAt = performance.now() + this.#longestFlightMs;
    let written = false;
    while (!written && !this.#stopped && performance.now() < giveUpAt) {
      await sleep(SETTLE_RETRY_MS);
      written = await this.#write(report).then(
        () => true,
        () => false,
      );
    }
  }
}
