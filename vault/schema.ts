import type { Schema } from '../core/platform/migrations.js';

export const vaultSchema: Schema = {
  name: 'billonce_vault',
  migrations: new URL('migrations/', import.meta.url),
  definitions: new URL('definitions/', import.meta.url),
  revision: 4,
};
