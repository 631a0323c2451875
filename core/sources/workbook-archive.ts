import { text } from 'node:stream/consumers';
import { zipSync } from 'fflate';
import { Parser } from 'saxen';
import yauzl from 'yauzl';
import { WORKBOOK_LIMIT, checkCellCount, checkSize } from './limits.js';

const SHEET = /<(?:[^\s<>]*:)?sheetData/;
const UNUSED_PART = /^(docProps|customXml|xl\/(chart|drawings|pivot|theme|externalLinks))/;

/** The workbook's XML alone, made fit for a reader that holds each sheet in memory as a full grid. */
export async function vetArchive(archive: Buffer): Promise<Buffer> {
  const parts = new Map<string, Buffer>();
  let byteCount = 0;
  let cellCount = 0;
  const zip = await yauzl.fromBufferPromise(archive);
  for await (const entry of zip.eachEntry()) {
    if (!/\.(xml|rels)$/i.test(entry.fileName) || UNUSED_PART.test(entry.fileName)) continue;
    // Unpacking fails as soon as an entry turns out larger than it claims.
    checkSize((byteCount += entry.uncompressedSize), WORKBOOK_LIMIT, 'The workbook unpacks to');
    const xml = await text(await zip.openReadStreamPromise(entry));
    const part = SHEET.test(xml) ? vetSheet(xml) : { bytes: Buffer.from(xml), area: 0 };
    checkCellCount((cellCount += part.area));
    parts.set(entry.fileName, part.bytes);
  }
  return Buffer.from(zipSync(Object.fromEntries(parts), { level: 0 }));
}

/** Writes a sheet out again, so that the reader meets only tags that were checked and measured. */
function vetSheet(xml: string): { bytes: Buffer; area: number } {
  const rows: Buffer[] = [];
  const pieces: string[] = [];
  let cell = { at: 0, address: '', type: '', value: '', hasFormula: false };
  let openName = '';
  let [width, height] = [1, 0];

  const parser = new Parser();
  parser.on('openTag', (tag, getAttributes, _decode, isEmpty) => {
    const { r: address = '', t: type = 'n', s: style = '' } = getAttributes();
    openName = tag.slice(tag.lastIndexOf(':') + 1);
    if (openName === 'f') cell.hasFormula = true;
    if (openName !== 'row' && openName !== 'c') {
      pieces.push(openName === 'dimension' ? '<dimension ref="A1">' : `<${openName}>`);
      return;
    }
    const { row, column } = locate(address);
    height = Math.max(row, openName === 'row' ? height + 1 : height);
    if (!isEmpty) width = Math.max(width, column);
    if (/\W/.test(type + style)) throw new Error(`the cell ${address} is malformed`);
    cell = { at: pieces.length, address, type, value: '', hasFormula: false };
    pieces.push(`<${openName} r="${address}" t="${type}" s="${style}">`);
  });
  parser.on('text', (value) => {
    if (openName === 'v') cell.value = value;
    pieces.push(value);
  });
  parser.on('closeTag', (tag) => {
    const name = tag.slice(tag.lastIndexOf(':') + 1);
    const shown = name === 'c' && textInPlaceOf(cell);
    if (shown) pieces.splice(cell.at, Infinity, `<c r="${cell.address}" t="str"><v>${shown}</v>`);
    pieces.push(`</${name}>`);
    if (name === 'row') rows.push(Buffer.from(pieces.splice(0).join('')));
    openName = '';
  });
  // The parser would pass over a malformed attribute, which may be the cell's type.
  parser.on('warn', (warning) => {
    throw warning;
  });
  parser.parse(xml);
  return { bytes: Buffer.concat([...rows, Buffer.from(pieces.join(''))]), area: width * height };
}

function locate(address: string): { column: number; row: number } {
  const [whole, letters = '', row] = /^([A-Z]{0,3})(\d{0,7})$/.exec(address) ?? [];
  if (whole === undefined) throw new Error(`no cell has the address ${address}`);
  const column = Array.from(letters).reduce((sum, one) => sum * 26 + one.charCodeAt(0) - 64, 0);
  return { column, row: Number(row) };
}

/** The reader would fail on a time of day, and give a failed look-up as an empty cell. */
function textInPlaceOf(cell: { type: string; value: string; hasFormula: boolean }): string | false {
  const { type, value, hasFormula } = cell;
  if (type === 'e' || (type === 'd' && Number.isNaN(Date.parse(value)))) return value;
  return type === 'n' && hasFormula && value === '' && '#UNCALCULATED!';
}
