import { createRequire } from 'node:module';
import { Command } from 'commander';

/** Each command's summary, under its heading in `--help`. The command itself is in commands/. */
const CATALOGUE: Record<string, Record<string, string>> = {
  'Bill:': {
    demo: 'Watch a whole run, faults included, on the Stripe simulator',
    plan: 'Check a file and show what would be charged; moves no money',
    remind: "E-mail a plan's customers who have an expired card or no payment method",
    run: 'Plan, ask, and charge each customer once',
    approvals: 'List, approve or reject what waits, and set the two-person rule',
    discard: 'Drop a plan that was never approved',
    schedule: 'Bill a series every month, week or day, from a query or a file',
    series: "Show or set a series' retries, collection window and guard thresholds",
  },
  'Check:': {
    status: 'List the runs, or show where one stands',
    show: "Show the history of a customer's bills, an invoice or a payment",
    report: 'Export a run as CSV, JSON or a page for finance',
    reconcile: 'Compare the ledger, the vault and Stripe, and name each difference',
    books: 'Close the books: fees, refunds, disputes and payouts, proved against Stripe',
    accounts: "Show or set the accounts that the books' journals post to",
    mail: 'Preview the e-mails that customers get',
  },
  'Stop:': {
    pause: 'Hold new charges until resume',
    resume: 'Carry on with a paused or halted run',
    cancel: 'Let charges in flight finish, and cancel every unpaid bill',
    revoke: "Kill the period's vault key at once, then cancel",
  },
  'Fix:': {
    retry: 'Try unpaid bills again now',
    link: 'Print the link at which a customer saves a new payment method',
    skip: 'Mark bills as paid elsewhere or waived',
    release: 'Let held bills be charged',
    reopen: 'Collect an invoice anew that was skipped, given back, or held as a known debt',
    refund: 'Stop collecting bills, and refund those that are paid',
  },
  'Operate:': {
    doctor: 'Check the set-up, and say how to fix it',
    up: 'Start the embedded services in the background',
    down: 'Stop the embedded services',
    service: 'Start the embedded services at boot',
    users: 'Manage users, their sign-in links and tokens, and read the audit trail',
    keys: 'Mint, list and revoke vault keys, and read the audit',
    console: 'Run the web console in the foreground',
    worker: 'Run a worker in the foreground',
    vault: 'Run the vault in the foreground',
    simulator: 'Run the Stripe simulator in the foreground',
    migrate: 'Upgrade the database schemas',
  },
};

/** Builds the command tree. `define` supplies each command, so a caller can load just one. */
export async function createProgram(
  define: (name: string) => Command | Promise<Command>,
): Promise<Command> {
  const { version } = createRequire(import.meta.url)('billonce/package.json') as {
    version: string;
  };
  const program = new Command('billonce')
    .description("Collects a period's bills through Stripe, charging each customer exactly once.")
    .version(version)
    .enablePositionalOptions();
  for (const [heading, commands] of Object.entries(CATALOGUE)) {
    for (const [name, summary] of Object.entries(commands)) {
      program.addCommand((await define(name)).description(summary).helpGroup(heading));
    }
  }
  return program;
}
