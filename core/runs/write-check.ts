import pg from 'pg';
import { type Database, inTransaction } from '../platform/database.js';
import type { Stall } from './workers.js';

/** SQLSTATE codes. */
const OUT_OF_SPACE = '53100';
const READ_ONLY = '25006';

/** Tries a write that needs new space, and keeps nothing of it. */
export async function findWriteStall(database: Database): Promise<Stall | undefined> {
  return inTransaction(database, async (transaction) => {
    await transaction.query(
      'CREATE TEMPORARY TABLE write_check ON COMMIT DROP AS SELECT generate_series(1, 10000)',
    );
    return undefined;
  }).catch(writeStallOf);
}

/** The stall that an error shows, if it is the ledger's refusal to take any write. */
export function writeStallOf(error: unknown): Stall | undefined {
  const code = error instanceof pg.DatabaseError ? error.code : undefined;
  if (code === OUT_OF_SPACE) {
    return { cause: "the ledger's disk is full", remedy: 'Free some space on it.' };
  }
  if (code !== READ_ONLY) return undefined;
  return {
    cause: 'the ledger is read-only',
    remedy: 'Point DATABASE_URL at the primary, and check that it has disk space.',
  };
}
