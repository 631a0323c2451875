import { Connection } from '@temporalio/client';
import pg from 'pg';
import { expect, test } from 'vitest';
import { createTestDatabase } from '../support/database.js';
import { temporalAddress, temporalUiUrl } from '../support/temporal.js';

test('PostgreSQL flushes its commits, listens on loopback alone and wants its password', async () => {
  const url = new URL(await createTestDatabase());
  const client = new pg.Client(url.href);
  await client.connect();
  const { rows } = await client.query(
    "SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS addresses",
  );
  await client.end();
  expect(rows).toEqual([{ fsync: 'on', addresses: '127.0.0.1' }]);

  url.password = 'wrong';
  await expect(new pg.Client(url.href).connect()).rejects.toThrow('password authentication failed');
});

test('Temporal keeps histories for 45 days and serves its UI', async () => {
  const connection = await Connection.connect({ address: temporalAddress() });
  const { config } = await connection.workflowService.describeNamespace({ namespace: 'default' });
  await connection.close();
  expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(45 * 86_400);
  expect((await fetch(temporalUiUrl())).status).toBe(200);
});
