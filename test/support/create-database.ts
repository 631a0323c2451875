import { randomBytes } from 'node:crypto';
import pg from 'pg';

/** Runs the statements on a connection of their own. */
export async function execute(databaseUrl: string, statements: string): Promise<void> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  try {
    await client.query(statements);
  } finally {
    await client.end();
  }
}

export const nameOf = (databaseUrl: string) => new URL(databaseUrl).pathname.slice(1);

/** The URL of a new database on that server: an empty one, or a copy of the template. */
export async function createDatabase(serverUrl: string, template?: string): Promise<string> {
  const url = new URL(serverUrl);
  const name = `test_${randomBytes(8).toString('hex')}`;
  const copying = template === undefined ? '' : `TEMPLATE ${template}`;
  await execute(serverUrl, `CREATE DATABASE ${name} ${copying}`);
  url.pathname = name;
  return url.href;
}
