import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** A file of the build, the text in it, and what takes its place. */
type Patch = [file: string, text: string, replacement: string];

const LEDGER_SCHEMA = 'core/ledger/migrations/0001_ledger.sql';
const JUDGE = 'core/plans/difference/judge.js';
const READ_FIRST = 'const seen = await readIntent(gateway, paymentIntent);';
const HELD_BY_ANOTHER = 'WHERE bill_key = claim.bill_key AND budget = key.budget';

/** Each bug, and the other defences that must go before it can do harm. */
export const PLANTS = {
  'random-key': {
    bug: [
      [
        'core/stripe/idempotency-key.js',
        '[storedKey, operation, ...suffix]',
        '[storedKey, operation, crypto.randomUUID()]',
      ],
    ],
    defences: [
      // A retry sends the create and the confirm again, and trusts their keys to make that harmless.
      [
        'core/collection/charge.js',
        READ_FIRST,
        `const again = await (await import('../stripe/intents.js')).createIntent(gateway, bill);
         if (again.kind === 'created' && bill.mayCharge)
           await confirmIntent(gateway, { ...bill, paymentIntent: again.paymentIntent });
         ${READ_FIRST}`,
      ],
      ['vault/definitions/2_admit.sql', HELD_BY_ANOTHER, `${HELD_BY_ANOTHER} AND false`],
    ],
  },
  'no-unique-constraint': {
    bug: [
      [LEDGER_SCHEMA, 'CONSTRAINT one_bill_per_key PRIMARY KEY (key),', ''],
      [
        LEDGER_SCHEMA,
        'CREATE UNIQUE INDEX one_bill_per_customer',
        'CREATE INDEX ON billonce.bills (key); CREATE INDEX one_bill_per_customer',
      ],
    ],
    defences: [
      // An approval inserts every bill that awaits its first try, and trusts the key to refuse it.
      [
        'core/plans/approval-queries.js',
        "plan_id = $2 AND action = 'insert'",
        "plan_id = $2 AND (action = 'insert' OR status = 'pending')",
      ],
      [
        'core/ledger/definitions/4_invoices.sql',
        "RAISE check_violation USING MESSAGE = 'invoice ' || violation;",
        'NULL;',
      ],
    ],
  },
  'unknown-as-failed': {
    bug: [
      [
        'core/stripe/intents.js',
        'function knownFailure(failure) {',
        `function knownFailure(failure) {
           if (failure.kind === 'unknown') return { kind: 'rejected', reason: failure.reason };`,
      ],
    ],
    defences: [],
  },
  // The next three need `--business`: each pays a debt twice, but no bill.
  'settled-rows-ignored': {
    bug: [[JUDGE, 'return unpaid.map(stop);', 'return [];']],
    defences: [],
  },
  'no-look-before-retry': {
    bug: [['core/reconciliation/check-before-try.js', 'if (bill.tryIsLate) {', 'if (false) {']],
    defences: [],
  },
  'skips-forgotten': {
    bug: [
      [
        JUDGE,
        'return judgeEnded(ended, open, given);',
        'return judgeNew(nextRecurrence(given.shares), given);',
      ],
    ],
    defences: [],
  },
} satisfies Record<string, { bug: Patch[]; defences: Patch[] }>;

/** Changes a build that nothing else uses. */
export async function plant(build: string, name: keyof typeof PLANTS, keepDefences = false) {
  const { bug, defences } = PLANTS[name];
  for (const [file, text, replacement] of keepDefences ? bug : [...bug, ...defences]) {
    const pieces = (await readFile(join(build, file), 'utf8')).split(text);
    if (pieces.length !== 2) {
      throw new Error(`Cannot plant ${name}: ${file} no longer has exactly one "${text}".`);
    }
    await writeFile(join(build, file), pieces.join(replacement));
  }
}
