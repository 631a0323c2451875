import { readFileSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { Refusal } from '../platform/errors.js';
import { columnOption } from './column-names.js';
import { type Description, amend, descriptionSchema } from './description.js';
import { keyword, quoted } from './table.js';
import { COLUMN_ROLES, type ReadOptions } from './types.js';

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
  const [written, loose] = [new Set(header), new Set(header.map(keyword))];
  return [...knownLayouts()]
    .flatMap(([name, { recognise }]) => (recognise ? [{ name, ...recognise }] : []))
    .filter(({ all, none = [], exactly }) => {
      const has = (names: string | string[]): boolean =>
        [names].flat().some((name) => (exactly ? written.has(name) : loose.has(keyword(name))));
      return all.every(has) && !has(none);
    })
    .sort((a, b) => b.all.length - a.all.length)
    .map(({ name }) => name);
}

export interface Described {
  /** Of the known layout, if any. */
  name: string | undefined;
  description: Description;
}

/** The known layout, under the user's own, under the columns that options name. */
export function describeSource(header: readonly string[], options: ReadOptions): Described {
  const own = amend(options.layout, {});
  const name = own.extends === 'none' ? undefined : (own.extends ?? layoutsFitting(header)[0]);
  const product = name === undefined ? {} : knownLayout(name);
  const columns = { ...own.columns };
  for (const role of COLUMN_ROLES) {
    const given = options.columns?.[role];
    if (given === undefined) continue;
    if (!isAmong(given, columns[role] ?? given)) {
      throw new Refusal(`${columnOption(role)} contradicts the layout. Leave one of them out.`);
    }
    columns[role] = given;
  }
  // What a product says of its amount does not hold for another column.
  const [amount] = [columns.amount ?? []].flat();
  const isOtherAmount = amount !== undefined && !isAmong(amount, product.columns?.amount ?? amount);
  const base = isOtherAmount
    ? { ...product, amountIs: undefined, amountPer: undefined, subtract: [] }
    : product;
  return { name, description: amend(base, { ...own, columns }) };
}

function knownLayout(name: string): Description {
  const description = knownLayouts().get(name);
  if (!description) {
    const names = [...knownLayouts().keys()].join(', ');
    throw new Refusal(`There is no layout ${quoted(name)}. The known ones are ${names}.`);
  }
  return description.extends ? amend(knownLayout(description.extends), description) : description;
}

function isAmong(name: string, names: string | string[]): boolean {
  return [names].flat().some((other) => keyword(other) === keyword(name));
}

export function isIgnored(name: string, { ignore = [] }: Description): boolean {
  const word = keyword(name);
  return ignore.some((other) =>
    other.endsWith('*') ? word.startsWith(keyword(other)) : word === keyword(other),
  );
}
