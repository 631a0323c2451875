import type { Settings } from '../core/platform/settings.js';

/** In the order in which they start. They stop in reverse. */
export const PARTS = ['database', 'temporal', 'vault', 'console', 'worker'] as const;

export type Part = (typeof PARTS)[number];

/** All that a run needs. The console starts only when it is asked for. */
export const BILLING_PARTS = ['database', 'temporal', 'vault', 'worker'] as const;

export const TITLES: Record<Part, string> = {
  database: 'PostgreSQL',
  temporal: 'Temporal',
  vault: 'the vault',
  console: 'the console',
  worker: 'the worker',
};

export const DEPENDENCIES: Record<Part, Part[]> = {
  database: [],
  temporal: [],
  vault: ['database'],
  // It must open, to say so, when collection cannot work.
  console: ['database'],
  worker: ['database', 'temporal', 'vault'],
};

/** The setting with which a user brings their own in place of a part. */
const ADDRESS_SETTINGS = {
  database: 'DATABASE_URL',
  temporal: 'TEMPORAL_ADDRESS',
  vault: 'BILLONCE_VAULT_URL',
} as const;

/** Someone who brings every server runs their own workers too. */
export function bringsEveryServer(settings: Settings): boolean {
  return Object.values(ADDRESS_SETTINGS).every((name) => settings[name] !== undefined);
}

/** The parts that must run for `needs` to be met, less those that the user brings. */
export function partsToEmbed(needs: readonly Part[], settings: Settings): Part[] {
  const isEmbedded = (part: Part): boolean =>
    part === 'worker' || part === 'console' || settings[ADDRESS_SETTINGS[part]] === undefined;
  const wanted = needs.filter(isEmbedded).flatMap((part) => [part, ...DEPENDENCIES[part]]);
  return PARTS.filter((part) => wanted.includes(part) && isEmbedded(part));
}

/**
 * With Node 20's 16 MB for new objects, requests in flight outlive them, and copying those takes a
 * fifth of a busy vault's or worker's time. The room is only taken under load.
 */
export const NODE_FLAGS = ['--max-semi-space-size=32'];
