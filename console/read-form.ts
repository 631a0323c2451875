import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { FastifyRequest } from 'fastify';
import { Rejection } from './error-page.js';
import { CSRF_FIELD } from './parts/form.js';
import type { UploadedFile } from './route.js';
import { isSignature, signature } from './sign-in/signature.js';

const MEGABYTE = 1024 * 1024;
const UPLOAD_LIMITS = { files: 1, fields: 100, fieldSize: 64 * 1024 };

export function csrfToken(secret: string): string {
  return signature(secret, 'csrf');
}

function checkCsrf(form: URLSearchParams, secret: string | undefined): void {
  if (secret !== undefined && isSignature(form.get(CSRF_FIELD), secret, 'csrf')) return;
  throw new Rejection(403, 'This form has expired, so nothing was done. Load its page again.');
}

/** The fields of a form that was given to the holder of this secret. */
export function readForm(request: FastifyRequest, secret: string | undefined): URLSearchParams {
  const { fields = new URLSearchParams() } = Object(request.body) as { fields?: unknown };
  const form = fields instanceof URLSearchParams ? fields : new URLSearchParams();
  checkCsrf(form, secret);
  return form;
}

/** The same for a form with a file, which is written to `folder`. */
export async function readUpload(
  request: FastifyRequest,
  secret: string,
  folder: string,
  maxBytes: number,
): Promise<{ form: URLSearchParams; file?: UploadedFile }> {
  const form = new URLSearchParams();
  let file: UploadedFile | undefined;
  const tooLarge = new Rejection(
    413,
    `A file may be at most ${Math.floor(maxBytes / MEGABYTE)} MB. Split it, or ask whoever runs billonce to plan it.`,
  );
  for await (const part of request.parts({ limits: { ...UPLOAD_LIMITS, fileSize: maxBytes } })) {
    if (part.type === 'field') {
      form.append(part.fieldname, String(part.value));
      continue;
    }
    checkCsrf(form, secret);
    const path = join(folder, 'upload');
    const output = createWriteStream(path, { mode: 0o600 });
    await pipeline(part.file, output);
    if (part.file.truncated) throw tooLarge;
    // A browser sends a nameless part when no file was chosen.
    if (part.filename) file = { name: part.filename, path, bytes: output.bytesWritten };
  }
  checkCsrf(form, secret);
  return { form, file };
}
