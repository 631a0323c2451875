import { defineConfig } from 'vitest/config';

const testsIn = (folders: string[]) => folders.map((folder) => `test/${folder}/**/*.test.ts`);

const pure = testsIn(['billing', 'intake', 'simulator', 'platform', 'output']);
const onDatabase = testsIn(['vault', 'ledger', 'planning', 'reports']);
/** Slow checks of a release. `npm run test:release` runs them, and `npm test` does not. */
const release = testsIn(['release']);

/** Tests are grouped by the services they need, so that a run starts only what its files use. */
export default defineConfig({
  test: {
    maxWorkers: 2,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    teardownTimeout: 60_000,
    projects: [
      { extends: true, test: { name: 'pure', include: pure } },
      {
        extends: true,
        test: {
          name: 'database',
          include: onDatabase,
          globalSetup: 'test/support/setup/with-database.ts',
        },
      },
      {
        extends: true,
        test: {
          name: 'temporal',
          include: ['test/**/*.test.ts'],
          exclude: [...pure, ...onDatabase, ...release],
          globalSetup: 'test/support/setup/with-temporal.ts',
        },
      },
      {
        extends: true,
        test: {
          name: 'release',
          include: [...release, 'test/upgrades/save.ts'],
          globalSetup: 'test/support/setup/with-temporal.ts',
          testTimeout: 600_000,
        },
      },
    ],
  },
});
