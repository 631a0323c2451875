import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reopen, report, skip, start } from '../../../core/index.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';
import { invoice } from './rig.js';

async function reportOf({ folder, environment }, format) {
  const path = join(folder, `report.${format}`);
  await report(RUN, path, { environment });
  const text = await readFile(path, 'utf8');
  return format === 'json' ? JSON.parse(text) : text.replace(/(<[^>]*>\s*)+/g, ' ');
}

test('the page counts an invoice that was skipped and then reopened once', async () => {
  const billing = await startInstallation({ customers: 2 });
  const { environment } = billing;
  await billing.start([
    invoice('cus_0', '100.00', 'WHOLE'),
    invoice('cus_1', '20.00', 'PART'),
    invoice('cus_1', '3.00', 'WAIVED'),
  ]);
  await skip(RUN, ['cus_0', 'cus_1'], { reason: 'waived', only: 'bill', environment, waitMs: 0 });
  await billing.work();
  await start((await reopen(['WHOLE', 'PART'], { environment })).id, { environment });
  await billing.work();

  expect((await billing.stripe.payments()).map(({ amount }) => amount).sort()).toEqual([
    10000, 2000,
  ]);
  const page = await reportOf(billing, 'html');
  expect(page).toContain('USD 123.00 120.00 0.00 3.00');
  expect(page).toMatch(/Paid 2 \S+ Skipped 1 /);
});
