import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Figure, atMost, noted, percentile } from './figure.js';
import { type Installation, RUN } from './installation.js';

const REPEATS = 5;
const QUICK_SECONDS = 0.5;

/** Times each command's whole process. For an open run, it bills one customer who is declined. */
export async function timeCommands(billonce: Installation) {
  const { period } = RUN;
  const figures: Figure[] = [];
  async function once(title: string, ...words: string[]) {
    figures.push(noted(`  ${title}`, (await billonce.command(...words)).seconds, ' s', 2));
  }
  async function quick(title: string, ...words: string[]) {
    const times = [];
    while (times.length < REPEATS) times.push((await billonce.command(...words)).seconds);
    figures.push(atMost(QUICK_SECONDS, `  ${title}`, percentile(times, 0.5), ' s', 2));
  }

  await quick('--help', '--help');
  await quick('status', 'status');
  await quick('status of a finished run', 'status', period);
  await quick('show', 'show', 'cus_7');

  const customer = 'cus_declined';
  const paymentMethod = 'pm_card_chargeDeclinedInsufficientFunds';
  await billonce.stripe.addCustomers([{ id: customer, paymentMethod }]);
  const file = join(billonce.lab.folder, 'one-more.csv');
  await writeFile(file, `customer,amount,currency\n${customer},12.00,usd\n`);
  // In a series of its own, since the large run is as large as a run may be.
  const extra = [period, '--series', 'extra'];
  await once('plan of one bill', 'plan', file, '--period', ...extra);
  await once('run of it', 'run', file, '--period', ...extra, '--yes', '--batched');
  await quick('status of an open run', 'status', ...extra);
  await once('pause', 'pause', ...extra);
  await once('resume', 'resume', ...extra);
  await once('retry of one bill', 'retry', ...extra, customer);
  await once('release, with nothing held', 'release', ...extra, '--yes');
  await once('refund of one bill', 'refund', period, 'cus_7', '--yes');
  await once('keys list', 'keys', 'list');
  await once('keys audit of one customer', 'keys', 'audit', '--customer', 'cus_7');
  await once('schedule list', 'schedule', 'list');
  await once('migrate', 'migrate');
  await once('doctor', 'doctor');
  await once('skip of one bill', 'skip', ...extra, customer, '--reason', 'waived');
  await once('cancel', 'cancel', ...extra);
  return figures;
}
