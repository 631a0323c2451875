import { readFileSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { type Description, descriptionSchema } from './description.js';
import { keyword } from './table.js';

const FOLDER = new URL('layouts/', import.meta.url);

let known: Map<string, Description> | undefined;

/** Each file in `layouts/` describes one product's export, and gives the layout its name. */
export function knownLayouts(): ReadonlyMap<string, Description> {
  known ??= new Map(
    readdirSync(FOLDER)
      .filter((file) => file.endsWith('.json'))
      .map((file) => [
        basename(file, '.json'),
        descriptionSchema.parse(JSON.parse(readFileSync(new URL(file, FOLDER), 'utf8'))),
      ]),
  );
  return known;
}

/** The names of the layouts that a header fits, the one that asks the most of it first. */
export function layoutsFitting(header: readonly string[]): string[] {
  const present = new Set(header.map(keyword));
  const has = (names: string | string[]): boolean =>
    [names].flat().some((name) => present.has(keyword(name)));
  return [...knownLayouts()]
    .flatMap(([name, { recognise }]) => (recognise ? [{ name, ...recognise }] : []))
    .filter(({ all, none = [] }) => all.every(has) && !has(none))
    .sort((a, b) => b.all.length - a.all.length)
    .map(({ name }) => name);
}
