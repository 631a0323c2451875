import { randomBytes } from 'node:crypto';
import { type Database, openDatabase } from '../../core/platform/database.js';

const servers = new Map<string, Database>();

/** Connections are kept, since opening one costs about as much as copying a database. */
function serverAt(serverUrl: string): Database {
  const server = servers.get(serverUrl) ?? openDatabase(serverUrl, { allowExitOnIdle: true });
  servers.set(serverUrl, server);
  return server;
}

/** PostgreSQL 15 copies page by page through its log, unless it is told to copy the files. */
async function copyOf(template: string, server: Database): Promise<string> {
  const { rows } = await server.query('SHOW server_version_num');
  return `TEMPLATE ${template} ${rows[0].server_version_num >= 150_000 ? 'STRATEGY file_copy' : ''}`;
}

export const nameOf = (databaseUrl: string) => new URL(databaseUrl).pathname.slice(1);

/** The URL of a new database on that server: an empty one, or a copy of the template. */
export async function createDatabase(serverUrl: string, template?: string): Promise<string> {
  const url = new URL(serverUrl);
  const name = `test_${randomBytes(8).toString('hex')}`;
  const server = serverAt(serverUrl);
  await server.query(`CREATE DATABASE ${name} ${template ? await copyOf(template, server) : ''}`);
  url.pathname = name;
  return url.href;
}

export async function dropDatabase(serverUrl: string, databaseUrl: string): Promise<void> {
  await serverAt(serverUrl).query(`DROP DATABASE ${nameOf(databaseUrl)} WITH (FORCE)`);
}
