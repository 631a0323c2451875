import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const testsIn = (folders: string[]) => folders.map((folder) => `test/${folder}/**/*.test.ts`);

const pure = [
  ...testsIn(['core/domain', 'core/platform', 'core/sources', 'core/stripe']),
  ...testsIn(['docs', 'simulator']),
  'test/core/notifications/public-reason.test.ts',
  'test/core/notifications/mail/{smtp,templates}.test.ts',
  'test/core/refunds/rules.test.ts',
  'test/core/schedules/{calendar,source-template}.test.ts',
];
/** These replace modules with `vi.mock`, so each needs a process of its own. They get PostgreSQL. */
const withMocks = ['test/core/approvals/schedules.test.ts', 'test/core/recovery/browser.test.ts'];
const onDatabase = [
  ...testsIn([
    'vault',
    'core/accounting',
    'core/ledger',
    'core/plans',
    'core/reconciliation',
    'core/recovery',
    'core/reports',
    'core/series',
    'core/users',
    'business',
    'console',
  ]),
  'test/core/approvals/{plans,requests}.test.ts',
  'test/core/collection/{by-invoice,declines,events,interventions,methods,rejections}.test.ts',
  'test/core/notifications/{declines-and-holds,notifications}.test.ts',
  'test/core/notifications/mail/outbox.test.ts',
  'test/core/refunds/by-invoice.test.ts',
  'test/core/schedules/outcomes.test.ts',
  'test/chaos/plants.test.ts',
  'test/scripts/start-up.test.ts',
  'test/upgrades/{invoices,migrations,stored-reasons}.test.ts',
];
/** `npm test` leaves these to `npm run test:release` and `npm run save-release`. */
const release = [...testsIn(['release']), 'test/upgrades/save.ts'];

const GROUPS = ['temporal', 'mocked', 'database', 'pure'];
/** On a first run Vitest judges a file by its size, and would start these too late. */
const SHORT_BUT_SLOW =
  /\/test\/(business\/|console\/|core\/sources\/fuzz|simulator\/command|docs\/)/;

/** Ends on the quick files, so that no core sits idle beside one long test. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId, project }: TestSpecification) =>
      moduleId.includes('/chaos/') ? 0 : GROUPS.indexOf(project.name) + 1;
    const slow = ({ moduleId }: TestSpecification) => Number(SHORT_BUT_SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b) || slow(b) - slow(a));
  }
}

/** Tests are grouped by the services they need, so that a run starts only what its files use. */
export default defineConfig({
  test: {
    // Tests spend much of their time waiting, so it takes this many to keep two cores busy.
    maxWorkers: 5,
    // A process runs one file after another, so that it loads and compiles the product only once.
    isolate: false,
    setupFiles: 'test/support/setup/each-file.ts',
    sequence: { sequencer: SlowestFirst },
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
          exclude: withMocks,
          globalSetup: 'test/support/setup/with-database.ts',
        },
      },
      {
        extends: true,
        test: {
          name: 'mocked',
          include: withMocks,
          isolate: true,
          globalSetup: 'test/support/setup/with-database.ts',
        },
      },
      {
        extends: true,
        test: {
          name: 'temporal',
          include: ['test/**/*.test.ts'],
          exclude: [...pure, ...onDatabase, ...withMocks, ...release],
          globalSetup: 'test/support/setup/with-temporal.ts',
        },
      },
      {
        extends: true,
        test: {
          name: 'release',
          include: release,
          isolate: true,
          globalSetup: 'test/support/setup/with-temporal.ts',
          testTimeout: 600_000,
        },
      },
    ],
  },
});
