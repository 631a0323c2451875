import { readFileSync } from 'node:fs';
import semver from 'semver';
import { expect, test } from 'vitest';

const read = (name) =>
  JSON.parse(readFileSync(new URL(`../../../${name}`, import.meta.url), 'utf8'));

test('every dependency supports every Node.js that billonce claims to', () => {
  const claimed = read('package.json').engines.node;
  const narrower = Object.entries(read('package-lock.json').packages)
    .filter(([, { engines }]) => engines?.node && !semver.subset(claimed, engines.node))
    .map(([path, { engines }]) => `${path} ${engines.node}`);
  expect(narrower).toEqual([]);
});
