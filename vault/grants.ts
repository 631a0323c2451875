import type { Database } from '../core/platform/database.js';
import { ApiError } from './api-error.js';
import { pageOf } from './page.js';
import type {
  Ceiling,
  Grant,
  GrantBill,
  GrantBillStatus,
  GrantRequest,
  Page,
  PageRequest,
} from './protocol.js';
import { outwaitSendWindow } from './send-window.js';

export type Role = 'admin' | 'worker';

const MAX_BILLS_PER_GRANT = 1_000_000;

/** The rules themselves are in `definitions/4_keys_and_grants.sql`. */
export class Grants {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async open(grantId: string, request: GrantRequest, role: Role): Promise<Grant> {
    await this.#database.query('SELECT billonce_vault.open_grant($1, $2, $3, $4, $5, $6, $7)', [
      grantId,
      request.kind,
      request.label,
      request.series,
      request.period,
      request.expires_at,
      role === 'admin',
    ]);
    return this.get(grantId);
  }

  async close(grantId: string): Promise<Grant> {
    await this.#database.query('SELECT billonce_vault.close_grant($1)', [grantId]);
    const [grant] = await Promise.all([this.get(grantId), outwaitSendWindow()]);
    return grant;
  }

  async get(grantId: string): Promise<Grant> {
    const { rows } = await this.#database.query<Grant>(
      `SELECT billonce_vault.is_open(g) AS open, billonce_vault.iso_time(expires_at) AS expires_at,
              billonce_vault.caps_of(id) AS caps, billonce_vault.spent_of(id) AS spent
       FROM billonce_vault.grants g WHERE id = $1`,
      [grantId],
    );
    if (rows[0] === undefined) throw new ApiError('not_found', `There is no grant ${grantId}.`);
    return rows[0];
  }

  async putBills(grantId: string, bills: GrantBill[], role: Role): Promise<Grant> {
    await this.#database.query('SELECT billonce_vault.put_bills($1, $2, $3, $4)', [
      grantId,
      JSON.stringify(bills),
      role === 'admin',
      MAX_BILLS_PER_GRANT,
    ]);
    return this.get(grantId);
  }

  async withdrawBills(grantId: string, keys: string[]): Promise<void> {
    await this.#database.query('SELECT billonce_vault.withdraw_bills($1, $2)', [grantId, keys]);
  }

  async listBills(grantId: string, page: PageRequest): Promise<Page<GrantBillStatus>> {
    const { rows } = await this.#database.query<{ bill: GrantBillStatus }>(
      'SELECT bill FROM billonce_vault.list_bills($1, $2, $3) AS bill',
      [grantId, page.startingAfter ?? '', page.limit + 1],
    );
    const bills = rows.map(({ bill }) => bill);
    return pageOf(bills, page.limit);
  }

  async putCeiling(series: string, ceiling: Ceiling): Promise<void> {
    await this.#database.query(
      `INSERT INTO billonce_vault.ceilings (series, caps, period_length) VALUES ($1, $2, $3)
       ON CONFLICT (series) DO UPDATE SET caps = $2, period_length = $3`,
      [series, ceiling.caps, ceiling.period_length ?? 'month'],
    );
  }

  async deleteCeiling(series: string): Promise<void> {
    await this.#database.query('DELETE FROM billonce_vault.ceilings WHERE series = $1', [series]);
  }
}
