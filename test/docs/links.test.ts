import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));

const markdownIn = (folder: string, recursive: boolean) =>
  readdirSync(folder, { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

const manual = markdownIn(join(root, 'docs'), true);
const pages = [...markdownIn(root, false), ...manual];

const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page: string) =>
  [...proseOf(page).matchAll(/\]\((?![a-z]+:)([^)]+)\)/g)].map(([, link = '']) => {
    const [path, anchor] = link.split('#');
    return { link, anchor, target: path ? resolve(dirname(page), path) : page };
  });

test.each(pages.map((page) => [relative(root, page), page]))(
  'every relative link in %s leads to a file and its heading',
  (_name, page) => {
    const broken = linksOf(page).filter(
      ({ target, anchor }) =>
        !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
    );
    expect(broken.map(({ link }) => link)).toEqual([]);
  },
);

test('the README lists every page of the manual', () => {
  const listed = linksOf(join(root, 'README.md')).map(({ target }) => target);
  expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
});
