import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import { Refusal, messageOf } from '../platform/errors.js';
import { type SizeLimit, checkSize } from './limits.js';
import { quoted } from './table.js';

/** A few thousand rows. The first chunk is also what the header is looked for in. */
const CHUNK_BYTES = 128 * 1024;

/** A file or, with no path, standard input, in chunks that do not depend on how a pipe was fed. */
export async function* readBytes(
  path: string | undefined,
  limit: SizeLimit,
): AsyncGenerator<Buffer> {
  try {
    if (path !== undefined) checkSize((await stat(path)).size, limit, 'it is');
    const stream = path === undefined ? process.stdin : createReadStream(path);
    const pieces: Buffer[] = [];
    let readCount = 0;
    let yieldedCount = 0;
    for await (const piece of stream as AsyncIterable<Buffer>) {
      pieces.push(piece);
      checkSize((readCount += piece.length), limit, 'it is');
      if (readCount - yieldedCount < CHUNK_BYTES) continue;
      yield Buffer.concat(pieces.splice(0));
      yieldedCount = readCount;
    }
    yield Buffer.concat(pieces);
  } catch (error) {
    throw new Refusal(`Cannot read ${path ?? 'standard input'}: ${messageOf(error)}`);
  }
}

/** A byte-order mark outranks `encoding`, as the Encoding Standard has it. */
export async function* decodeText(
  chunks: AsyncIterable<Buffer>,
  encoding = 'utf-8',
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of chunks) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? encoding, { fatal: true });
      yield decoder.decode(chunk, { stream: true });
    }
    decoder?.decode();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `The file cannot be read as ${quoted(decoder?.encoding ?? encoding)} text. Save it as ` +
        'UTF-8, or name its encoding, as in --encoding windows-1252 (a workbook needs --format xlsx).',
    );
  }
}
