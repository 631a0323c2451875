import { inject, onTestFinished } from 'vitest';
import { createDatabase, dropDatabase } from './create-database.js';

/** The URL of a new, empty database on the run's PostgreSQL, which is removed when the run ends. */
export const createTestDatabase = () => createDatabase(inject('postgresUrl'));

/** The URL of a database with both schemas, which can follow a `Clock`. It ends with the test. */
export async function createMigratedDatabase(): Promise<string> {
  const serverUrl = inject('postgresUrl');
  const url = await createDatabase(serverUrl, inject('templateDatabase'));
  onTestFinished(() => dropDatabase(serverUrl, url));
  return url;
}
