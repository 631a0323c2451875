import { createHash } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { runInstaller } from './installer.js';

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

/** The release that the tests run on. To change it, take the sums from its `checksums.txt`. */
const VERSION = '1.7.0';
const SHA256: Record<string, string> = {
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
};

export interface Archive {
  url: string;
  sha256: string;
}

/** Temporal's own build of its CLI, for a system and a processor as Node.js names them. */
export function temporalArchive(system: string, processor: string): Archive {
  const target = `${system}_${processor === 'x64' ? 'amd64' : processor}`;
  const sha256 = SHA256[target];
  if (sha256 === undefined) throw new Error(`Temporal has no build for ${target}.`);
  const release = `https://github.com/temporalio/cli/releases/download/v${VERSION}`;
  return { url: `${release}/temporal_cli_${VERSION}_${target}.tar.gz`, sha256 };
}

/** Puts the archive's `temporal` in `folder`. Nothing is written unless the checksum is right. */
export async function downloadTemporal(
  { url, sha256 }: Archive,
  folder: string,
  environment: Environment,
): Promise<void> {
  const bytes = await download(url, environment);
  const found = createHash('sha256').update(bytes).digest('hex');
  if (found !== sha256) throw new Error(`${url} has the checksum ${found}, not ${sha256}.`);

  const file = join(folder, 'temporal.tar.gz');
  await mkdir(folder, { recursive: true });
  await writeFile(file, bytes);
  await runInstaller('tar', ['-xzof', file, 'temporal'], environment, folder);
  await rm(file);
}

async function download(url: string, environment: Environment): Promise<Buffer> {
  const { fetch } = await import('undici');
  const { dispatcherFor } = await import('../../core/platform/proxy.js');
  const dispatcher = dispatcherFor(url, {}, environment);
  try {
    const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
    const response = await fetch(url, { dispatcher, signal });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    // `fetch` says only that it failed, and keeps the reason in the cause.
    const reason = messageOf((error as Error).cause ?? error);
    throw new Error(`Could not download ${url}: ${reason}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}
