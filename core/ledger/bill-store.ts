import type { AttemptRef, CommittedAttempt } from '../domain/bill.js';
import type { Database } from '../platform/database.js';
import { groupCommit } from '../platform/group-commit.js';
import { claimAttempts, commitAttempts } from './attempts.js';
import { type BillChange, type StoredBill, readBills, saveBills } from './bills.js';

/** The ledger one bill at a time. Calls made at the same moment share a statement. */
export interface BillStore {
  read: (key: string) => Promise<StoredBill | undefined>;
  claim: (ref: AttemptRef) => Promise<StoredBill | undefined>;
  commitAttempt: (ref: AttemptRef) => Promise<CommittedAttempt | undefined>;
  save: (change: BillChange) => Promise<boolean>;
}

/** Planning a statement and starting its triggers costs as much as some thirty bills do. */
const SPACING_MS = 2;

export function openBillStore(database: Database): BillStore {
  return {
    read: groupCommit((keys) => readBills(database, keys), SPACING_MS),
    claim: groupCommit((refs) => claimAttempts(database, refs), SPACING_MS),
    commitAttempt: groupCommit((refs) => commitAttempts(database, refs), SPACING_MS),
    save: groupCommit((changes) => saveBills(database, changes), SPACING_MS),
  };
}
