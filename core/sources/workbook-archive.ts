import { buffer } from 'node:stream/consumers';
import { zipSync } from 'fflate';
import yauzl from 'yauzl';
import { Refusal } from '../platform/errors.js';
import { LIMITS, counted, megabytes } from './limits.js';

export const WORKBOOK_LIMIT = {
  bytes: LIMITS.workbookBytes,
  remedy: 'Save the sheet as CSV, which is read as a stream.',
};

/**
 * The workbook's XML alone, made fit for a reader that holds all of it in memory, with a full grid
 * out to each sheet's farthest cell.
 */
export async function vetArchive(archive: Buffer): Promise<Buffer> {
  const zip = await yauzl.fromBufferPromise(archive);
  const parts = new Map<string, Uint8Array>();
  let byteCount = 0;
  let cellCount = 0;
  for await (const entry of zip.eachEntry()) {
    if (!/\.(xml|rels)$/i.test(entry.fileName)) continue;
    byteCount += entry.uncompressedSize;
    if (byteCount > LIMITS.workbookBytes) {
      const limit = megabytes(LIMITS.workbookBytes);
      throw new Refusal(`The workbook unpacks to over ${limit}. ${WORKBOOK_LIMIT.remedy}`);
    }
    // Unpacking fails as soon as an entry turns out larger than it claims.
    const xml = (await buffer(await zip.openReadStreamPromise(entry))).toString('latin1');
    cellCount += gridSize(xml);
    if (cellCount > LIMITS.workbookCells) {
      throw new Refusal(
        `The workbook spans over ${counted(LIMITS.workbookCells, 'cell')}. ` +
          `Look for a stray value far from the table. ${WORKBOOK_LIMIT.remedy}`,
      );
    }
    parts.set(entry.fileName, Buffer.from(exposeErrors(xml), 'latin1'));
  }
  const vetted = zipSync(Object.fromEntries(parts), { level: 0 });
  return Buffer.from(vetted.buffer, vetted.byteOffset, vetted.byteLength);
}

const ERROR_TYPE = /(<(?:\w+:)?c [^<>]*\bt=["'])e(?=["'])/g;
const UNCALCULATED =
  /<c (r="\w+")(?: s="\d+")?(?: t="n")?><f[^<>]*>[^<]*<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/g;

/** The reader would give these as empty, and a failed look-up would then take the default currency. */
function exposeErrors(xml: string): string {
  return xml
    .replace(ERROR_TYPE, '$1str')
    .replace(UNCALCULATED, '<c $1 t="str"><v>#UNCALCULATED!</v></c>');
}

/** A row, or a cell, which holds no value where it is self-closing. */
const POSITION = /<(?:\w+:)?(?:c|row) [^<>]*?\br=["']([A-Z]*)(\d+)["'][^<>]*?(\/?)>/g;

function gridSize(xml: string): number {
  let width = 1;
  let height = 0;
  for (const [, letters = '', row, selfClosing] of xml.matchAll(POSITION)) {
    height = Math.max(height, Number(row));
    if (!selfClosing) width = Math.max(width, columnNumber(letters));
  }
  return width * height;
}

function columnNumber(letters: string): number {
  return Array.from(letters).reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}
