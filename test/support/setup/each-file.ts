import { afterAll, vi } from 'vitest';
import { cleanUpFile } from '../after-file.js';

// The next file runs in the same process.
afterAll(async () => {
  await cleanUpFile();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
