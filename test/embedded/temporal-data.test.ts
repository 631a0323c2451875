import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { afterAll, expect, test, vi } from 'vitest';
import { runningServices, stopServices } from '../../embedded/services.js';
import { createHome } from './test-home.js';

const home = createHome();
const folder = join(home.path, 'temporal');
const setAside = () => readdirSync(home.path).filter((name) => name.includes('unreadable'));
afterAll(() => home.remove());

/** Starts Temporal, runs a workflow on it and stops it. Gives what the user was told. */
async function useTemporal() {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await home.ensure(['temporal']);
  const told = stderr.mock.calls.join('');
  stderr.mockRestore();
  const address = runningServices(home.env).TEMPORAL_ADDRESS;
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  await (await workflow.start('any', { workflowId: 'any', taskQueue: 'nobody' })).terminate();
  await connection.close();
  await stopServices(home.env);
  return told;
}

test('a file that lacks a table, as one from an older server does, is set aside', async () => {
  expect(await useTemporal()).not.toContain('afresh');
  // The server starts without this table, and then fails every read of a workflow.
  await execa({ cwd: folder })`sqlite3 temporal.db ${'DROP TABLE timer_info_maps'}`;

  const told = await useTemporal();
  expect(setAside()).toHaveLength(1);
  const kept = join(home.path, setAside()[0]);
  expect(told).toContain(kept);
  expect(told).toContain('billonce resume');
  const query = 'SELECT workflow_id FROM current_executions';
  expect((await execa({ cwd: kept })`sqlite3 temporal.db ${query}`).stdout).toMatch(/^any$/m);
});

test('a file that is no database is set aside beside the earlier one', async () => {
  const junk = 'no database '.repeat(1000);
  for (const suffix of ['-wal', '-shm'])
    rmSync(join(folder, `temporal.db${suffix}`), { force: true });
  writeFileSync(join(folder, 'temporal.db'), junk);

  expect(await useTemporal()).toContain('afresh');
  expect(setAside()).toHaveLength(2);
  expect(readFileSync(join(home.path, setAside().sort()[1], 'temporal.db'), 'utf8')).toBe(junk);
});

test('a start that fails for another reason leaves the file alone', async () => {
  const [cli, before] = [join(home.parent, 'temporal'), setAside()];
  writeFileSync(cli, '#!/bin/sh\necho "database or disk is full (13)"; exit 1', { mode: 0o755 });
  const starting = home.ensure(['temporal'], { BILLONCE_TEMPORAL_CLI: cli });
  await expect(starting).rejects.toThrow('disk is full');
  expect(setAside()).toEqual(before);
});
