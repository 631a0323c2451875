import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { databaseUrl } from '../../embedded/addresses.js';
import { freePort } from '../../embedded/ports.js';
import { postgresSettings, preparePostgres } from '../../embedded/postgres-server.js';
import { cleanEnvironment } from '../support/checkout.js';
import { serve } from '../support/serve.js';
import { temporalAddress, temporalUiUrl } from '../support/temporal.js';

test('PostgreSQL flushes its commits, listens on loopback alone and wants its password', async () => {
  // The server that tests share does not flush, so this one is started as the product starts it.
  const parent = await mkdtemp(join(tmpdir(), 'billonce-test-'));
  onTestFinished(() => rm(parent, { recursive: true }));
  const [folder, logFile] = [join(parent, 'postgres'), join(parent, 'postgres.log')];
  const [port, password] = [await freePort(), randomUUID()];
  const environment = cleanEnvironment();
  const server = await preparePostgres({ folder, port, password, logFile, environment });
  await serve('PostgreSQL', server, logFile, onTestFinished);

  const url = new URL(databaseUrl(port, password));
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
