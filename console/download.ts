import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { FastifyReply } from 'fastify';
import type { Download } from './route.js';

/** A download holds a database connection, even while nobody reads it. */
const STALLED_MS = 120_000;

/** Streams the file. A refusal before its first piece is thrown, and so gets an error page. */
export async function sendDownload(reply: FastifyReply, download: Download): Promise<void> {
  const filename = download.filename.replace(/[^\w.-]+/g, '-');
  const body = new PassThrough();
  async function* startingTheReply(text: AsyncIterable<string>): AsyncIterable<string> {
    for await (const piece of text) {
      start();
      yield piece;
    }
    start();
  }
  const progress = { hasStarted: false };
  function start(): void {
    if (progress.hasStarted) return;
    progress.hasStarted = true;
    reply.raw.setTimeout(STALLED_MS, () => reply.raw.destroy());
    reply.header('content-disposition', `attachment; filename="${filename}"`);
    reply.type(download.contentType).send(body);
  }
  try {
    await download.write((text) => pipeline(startingTheReply(text), body));
  } catch (error) {
    // The connection is then cut, so that no part of a file passes for the whole.
    if (!progress.hasStarted) throw error;
  }
}
