import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../platform/settings.js';
import { runInstaller } from './installer.js';

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

/** The service that Temporal's SDKs ask for the CLI release that suits them. */
const RELEASES = 'https://temporal.download/cli/default';
const SDK = { 'sdk-name': 'sdk-typescript', 'sdk-version': '1.28.0' };

const release = z.object({ archiveUrl: z.url(), fileToExtract: z.literal('temporal') });

/** Puts Temporal's own build of `temporal` in `folder`. */
export async function downloadTemporal(
  folder: string,
  environment: Environment,
  releasesUrl = RELEASES,
): Promise<void> {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const query = new URLSearchParams({ arch, platform: process.platform, format: 'tar.gz', ...SDK });
  const answer = await get(`${releasesUrl}?${query.toString()}`);
  const { archiveUrl, fileToExtract } = release.parse(await answer.json());

  const archive = join(folder, 'temporal.tar.gz');
  await mkdir(folder, { recursive: true });
  await writeFile(archive, Buffer.from(await (await get(archiveUrl)).arrayBuffer()));
  await runInstaller('tar', ['-xzof', archive, fileToExtract], environment, folder);
  await rm(archive);
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response;
}
