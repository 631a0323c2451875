import { expect, test } from 'vitest';
import { pollEvents } from '../../core/reconciliation/poll-events.js';
import { startInstallation } from '../support/installation.js';
import { startAccount } from '../support/services.js';
import { timeOf } from './books.js';
import { Office } from './office.js';
import { playStory } from './story.js';

test.each([
  { seed: 1, exportsIssueDates: true },
  { seed: 2, exportsIssueDates: false },
])('in three months of business, each invoice is paid once: %o', async (options) => {
  const account = await startAccount({ at: timeOf(0) });
  async function install() {
    const { environment, workerContext, work } = await startInstallation({ account });
    const poll = () => pollEvents(workerContext);
    return { office: new Office(environment), poll, work, lose: async () => undefined };
  }
  const log = [];
  const journal = { note: (text) => log.push(text), count: (_, command) => log.push(command) };

  const { findings } = await playStory({ ...account, install, journal }, options).catch((cause) => {
    throw new Error(log.join('\n'), { cause });
  });

  expect(findings, log.join('\n')).toEqual([]);
  expect(log).toEqual(expect.arrayContaining(['skip', 'release', 'reopen']));
});
