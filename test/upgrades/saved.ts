import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../fixtures/releases', import.meta.url));

/** What a release left behind, which every later one must open. `save.ts` writes it. */
export const savedBy = (version, ...file) => join(FOLDER, version, ...file);
export const savedReleases = () => readdirSync(FOLDER);

/** The simulator's ids follow from the account's, and from the order in which objects are made. */
export const ACCOUNT = 'acct_saved';
