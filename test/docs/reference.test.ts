// When a definition changes, `npm run docs` rewrites these pages.
import { expect, test } from 'vitest';
import { commandsPage, settings, settingsPage } from './reference.js';

test('the reference of commands matches their definitions', async () => {
  await expect(await commandsPage()).toMatchFileSnapshot('../../docs/reference/commands.md');
});

test('the reference of settings matches their schema', async () => {
  await expect(await settingsPage()).toMatchFileSnapshot('../../docs/reference/settings.md');
});

test('every setting says what it means and who reads it', () => {
  const undescribed = settings().filter(([, { description, readBy }]) => !description || !readBy);
  expect(undescribed).toEqual([]);
});
