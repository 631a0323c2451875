import type { VaultClient } from '../../vault/client.js';
import { type Grant, MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import { type RunName, runLabel } from '../domain/run.js';
import { inBulk } from '../ledger/bulk.js';
import { findRun, lockRun } from '../ledger/runs.js';
import type { Database, Transaction } from '../platform/database.js';
import { type GrantEntry, type GrantScope, grantEntries } from './grant-entries.js';

export async function putInGrant(
  vault: VaultClient,
  name: RunName,
  bills: Omit<GrantEntry, 'chargeable'>[],
): Promise<void> {
  const entries = bills.map(({ key, customer, amountMinor, currency }) => ({
    key,
    customer,
    amount: amountMinor,
    currency,
  }));
  if (entries.length > 0) await vault.putGrantBills(runLabel(name), entries);
}

export async function withdrawFromGrant(
  vault: VaultClient,
  name: RunName,
  keys: string[],
): Promise<void> {
  for (let from = 0; from < keys.length; from += MAX_BILLS_PER_PAGE) {
    await vault.withdrawGrantBills(runLabel(name), keys.slice(from, from + MAX_BILLS_PER_PAGE));
  }
}

/** Makes the vault's grant agree with the ledger, as the transaction sees it. */
export async function syncGrant(
  transaction: Transaction,
  vault: VaultClient,
  name: RunName,
  scope: GrantScope,
): Promise<void> {
  for await (const page of grantEntries(transaction, scope, MAX_BILLS_PER_PAGE)) {
    const stopped = page.filter(({ chargeable }) => !chargeable).map(({ key }) => key);
    await withdrawFromGrant(vault, name, stopped);
    const bills = page.filter(({ chargeable }) => chargeable);
    await putInGrant(vault, name, bills);
  }
}

/**
 * Takes back what a failed approval did to the grant. If that cannot be done the grant is closed,
 * which halts the run until it is approved again.
 */
export async function restoreGrant(
  { database, vault }: { database: Database; vault: VaultClient },
  name: RunName,
  scope: GrantScope,
  before: Pick<Grant, 'open'> | undefined,
): Promise<void> {
  const grantId = runLabel(name);
  try {
    if (!(await vault.getGrant(grantId))?.open) return;
    await inBulk(database, async (transaction) => {
      await lockRun(transaction, name);
      await syncGrant(transaction, vault, name, scope);
      const run = await findRun(transaction, name);
      if (before?.open === false || run?.state === 'revoked') await vault.closeGrant(grantId);
    });
  } catch {
    // The approval's own error is the one to report, and a vault that is down has no other remedy.
    await vault.closeGrant(grantId).catch(() => undefined);
  }
}
