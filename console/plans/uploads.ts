import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Description, Refusal } from '../../core/index.js';
import { HOUR_MS } from '../../core/platform/duration.js';
import { Rejection } from '../error-page.js';
import type { UploadedFile, Visit } from '../route.js';

/** A file that is being planned, or that waits for its owner's answers. */
export interface Upload {
  id: string;
  owner: string;
  source: { kind: 'file'; path: string; name: string };
  /** The form as it was last sent. */
  form: URLSearchParams;
  /** The answers so far. They come from the reader's own choices, never from the form's text. */
  layout?: Description;
  /** Why the last try made no plan. Undefined while one is under way. */
  refusal?: Refusal;
  /** Answers are numbered choices, so they hold only for the try whose questions were shown. */
  tries: number;
  expiry?: NodeJS.Timeout;
}

export const MAX_UPLOAD_MEGABYTES = 200;
const MOST_PER_USER = 3;
const MAX_NAME_LENGTH = 200;

const uploads = new Map<string, Upload>();

process.on('exit', () => {
  for (const { source } of uploads.values())
    rmSync(dirname(source.path), { recursive: true, force: true });
});

export async function keepUpload({ user, form }: Visit, file: UploadedFile): Promise<Upload> {
  const folder = await mkdtemp(join(tmpdir(), 'billonce-plan-'));
  // The reader tells a file's format by its extension.
  const path = join(folder, `rows${/\.[a-z]{1,8}$/i.exec(file.name)?.[0] ?? ''}`);
  const name = file.name.replace(/[\p{Cc}\p{Cs}]/gu, ' ').slice(-MAX_NAME_LENGTH);
  const source = { kind: 'file', path, name } as const;
  const upload: Upload = { id: randomUUID(), owner: user.email, source, form, tries: 0 };

  const own = [...uploads.values()].filter(({ owner }) => owner === user.email);
  const displaced =
    own.length < MOST_PER_USER ? undefined : (own.find(({ refusal }) => refusal) ?? upload);
  uploads.set(upload.id, upload);
  if (displaced) await removeUpload(displaced);
  if (displaced === upload) {
    throw new Rejection(
      429,
      `${MOST_PER_USER} of your files are being planned. Wait for one to end.`,
    );
  }
  await rename(file.path, path);
  return upload;
}

export function uploadOf({ params, user }: Visit): Upload & { refusal: Refusal } {
  const upload = uploads.get(params.id ?? '');
  if (upload?.owner !== user.email) {
    throw new Rejection(
      404,
      'This file is no longer kept. If Plans has no plan of it, upload it again.',
    );
  }
  if (!upload.refusal)
    throw new Rejection(409, 'This file is being planned. Look under Plans in a while.');
  return upload as Upload & { refusal: Refusal };
}

export function beginTry(upload: Upload): void {
  clearTimeout(upload.expiry);
  upload.refusal = undefined;
  upload.tries++;
}

export function awaitAnswers(upload: Upload, refusal: Refusal): void {
  upload.refusal = refusal;
  upload.expiry = setTimeout(() => void removeUpload(upload), HOUR_MS).unref();
}

export async function removeUpload({ id, source, expiry }: Upload): Promise<void> {
  clearTimeout(expiry);
  uploads.delete(id);
  await rm(dirname(source.path), { recursive: true, force: true });
}
