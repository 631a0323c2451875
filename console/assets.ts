import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { STYLE } from './parts/report.js';

export interface Asset {
  /** It changes with the text, so a browser may keep the file for good. */
  path: string;
  contentType: string;
  text: string;
}

const FOLDER = new URL('.', import.meta.url);

function read(file: string): string {
  return readFileSync(new URL(file, FOLDER), 'utf8');
}

function asset(extension: string, contentType: string, text: string): Asset {
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 12);
  return { path: `/assets/${hash}.${extension}`, contentType, text };
}

const BASE_STYLE = 'assets/console.css';
const pageStyles = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.css') && file !== BASE_STYLE)
  .sort();

export const STYLESHEET = asset(
  'css',
  'text/css; charset=utf-8',
  [STYLE, ...[BASE_STYLE, ...pageStyles].map(read)].join('\n'),
);
export const SCRIPT = asset('js', 'text/javascript; charset=utf-8', read('assets/live.js'));
