import type { Schema } from '../platform/migrations.js';

export const ledgerSchema: Schema = {
  name: 'billonce',
  migrations: new URL('migrations/', import.meta.url),
  definitions: new URL('definitions/', import.meta.url),
  revision: 4,
};
