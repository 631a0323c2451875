import { strToU8, zipSync } from 'fflate';
import { fileOf } from './sources.js';

export const text = (value: string) => ` t="inlineStr"><is><t>${value}</t></is>`;
export const number = (value: string) => `><v>${value}</v>`;
export const HEADER = ['customer', 'amount', 'currency'].map(text);
export const bill = (amount: string, currency = text('usd')) => [text('cus_A'), amount, currency];

export function sheetXml(rows: string[][]) {
  return rows
    .map((cells, row) => {
      const xml = cells.map((cell, column) => `<c r="${'ABCD'[column]}${row + 1}"${cell}</c>`);
      return `<row r="${row + 1}">${xml.join('')}</row>`;
    })
    .join('');
}

/** A sheet is its rows, the XML of its rows, or null for a chart sheet. */
export function workbook(sheets: Record<string, string[][] | string | null>) {
  const names = Object.keys(sheets);
  const each = (xml: (name: string, id: number) => string) =>
    names.map((name, index) => xml(name, index + 1)).join('');
  const types = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const parts = {
    'xl/workbook.xml': `<workbook xmlns:r="${types}"><sheets>${each((name, id) => `<sheet name="${name}" sheetId="${id}" r:id="r${id}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="s" Type="${types}/styles" Target="styles.xml"/>${each((name, id) => `<Relationship Id="r${id}" Type="${types}/${sheets[name] === null ? 'chart' : 'work'}sheet" Target="worksheets/sheet${id}.xml"/>`)}</Relationships>`,
    'xl/styles.xml':
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
  };
  for (const [index, rows] of Object.values(sheets).entries()) {
    if (rows === null) continue;
    const data = typeof rows === 'string' ? rows : sheetXml(rows);
    parts[`xl/worksheets/sheet${index + 1}.xml`] =
      `<worksheet><sheetData>${data}</sheetData></worksheet>`;
  }
  const entries = Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]);
  return fileOf(zipSync(Object.fromEntries(entries), { level: 1 }), 'xlsx');
}
