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

export function openBillStore(database: Database): BillStore {
  return {
    read: groupCommit((keys) => readBills(database, keys)),
    claim: groupCommit((refs) => claimAttempts(database, refs)),
    commitAttempt: groupCommit((refs) => commitAttempts(database, refs)),
    save: groupCommit((changes) => saveBills(database, changes)),
  };
}
