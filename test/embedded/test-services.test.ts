import { Connection } from '@temporalio/client';
import pg from 'pg';
import { expect, test } from 'vitest';
import { postgresSettings } from '../../embedded/postgres-server.js';
import { createTestDatabase } from '../support/database.js';
import { temporalAddress, temporalUiUrl } from '../support/temporal.js';

test('PostgreSQL flushes its commits, listens on loopback alone and wants its password', async () => {
  const url = new URL(await createTestDatabase());
  const client = new pg.Client(url.href);
  await client.connect();
  const { rows } = await client.query(
    `SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS addresses,
       current_setting('dynamic_shared_memory_type') AS memory`,
  );
  await client.end();
  expect(rows).toEqual([{ fsync: 'on', addresses: '127.0.0.1', memory: 'mmap' }]);

  url.password = 'wrong';
  await expect(new pg.Client(url.href).connect()).rejects.toThrow('password authentication failed');
});

test("on macOS, PostgreSQL flushes commits through the disk's own cache", () => {
  expect(postgresSettings('darwin')).toContain('wal_sync_method=fsync_writethrough');
  expect(postgresSettings('linux').join()).not.toContain('wal_sync_method');
});

test('Temporal keeps histories for 45 days and serves its UI', async () => {
  const connection = await Connection.connect({ address: temporalAddress() });
  const { config } = await connection.workflowService.describeNamespace({ namespace: 'default' });
  await connection.close();
  expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(45 * 86_400);
  expect((await fetch(temporalUiUrl())).status).toBe(200);
});
