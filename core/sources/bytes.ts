import { open } from 'node:fs/promises';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import { Refusal, messageOf } from '../platform/errors.js';
import { megabytes } from './limits.js';
import { quoted } from './table.js';

/** A few thousand rows. The first chunk is also what the header is looked for in. */
const CHUNK_BYTES = 128 * 1024;

/** A file or, with no path, standard input, in chunks that do not depend on how a pipe was fed. */
export async function* readBytes(
  path: string | undefined,
  limit: { bytes: number; remedy: string },
): AsyncGenerator<Buffer> {
  const checkSize = (bytes: number): void => {
    if (bytes > limit.bytes)
      throw new Error(`it is over ${megabytes(limit.bytes)}. ${limit.remedy}`);
  };
  let file;
  try {
    file = path === undefined ? undefined : await open(path);
    if (file) checkSize((await file.stat()).size);
    let pieces: Buffer[] = [];
    let readCount = 0;
    let yieldedCount = 0;
    for await (const piece of (file?.createReadStream() ??
      process.stdin) as AsyncIterable<Buffer>) {
      pieces.push(piece);
      checkSize((readCount += piece.length));
      if (readCount - yieldedCount < CHUNK_BYTES) continue;
      yield Buffer.concat(pieces);
      pieces = [];
      yieldedCount = readCount;
    }
    yield Buffer.concat(pieces);
  } catch (error) {
    throw new Refusal(`Cannot read ${path ?? 'standard input'}: ${messageOf(error)}`);
  } finally {
    await file?.close();
  }
}

/** Text with `\n` for every kind of line end. A byte-order mark outranks `encoding`. */
export async function* decodeText(
  chunks: AsyncIterable<Buffer>,
  encoding = 'utf-8',
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (chunk: Buffer, stream: boolean): string => {
    try {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? encoding, { fatal: true });
      return decoder.decode(chunk, { stream });
    } catch {
      throw new Refusal(
        `The file cannot be read as ${quoted(decoder?.encoding ?? encoding)} text. Save it as ` +
          'UTF-8, or name its encoding, as in --encoding windows-1252 (a workbook needs --format xlsx).',
      );
    }
  };
  let endedInReturn = false;
  for await (const chunk of chunks) {
    const text = decode(chunk, true);
    yield (endedInReturn ? text.replace(/^\n/, '') : text).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
  decode(Buffer.alloc(0), false);
}
