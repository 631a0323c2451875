import { inject } from 'vitest';
import { createDatabase } from './create-database.js';

/** The URL of a new, empty database on the run's PostgreSQL, which is removed when the run ends. */
export const createTestDatabase = () => createDatabase(inject('postgresUrl'));
