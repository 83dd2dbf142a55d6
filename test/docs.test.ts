import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const PAGES = fs
  .readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (page: string) => fs.readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

function linksOf(page: string) {
  const withoutCode = proseOf(page).replace(/(`+).*?\1/g, '');
  return [...withoutCode.matchAll(/\]\(([^)]+)\)/g)].map(([, to = '']) => to).filter((to) => !/^https?:/.test(to));
}

function anchorsOf(page: string) {
  return [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, title = '']) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isDead(page: string, link: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return !fs.existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test('every link leads to a file, and to a heading in it', () => {
  const links = ['README.md', ...PAGES].flatMap((page) => linksOf(page).map((link) => ({ page, link })));
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(links.filter(({ page, link }) => isDead(page, link))).toEqual([]);
});

test('the README lists every page', () => {
  expect(PAGES.filter((page) => !linksOf('README.md').includes(page))).toEqual([]);
});

test('the page of commands lists every command', () => {
  const commands = execFileSync(process.execPath, ['dist/cli.js', '__complete', '--', ''], { encoding: 'utf8' })
    .trim()
    .split('\n');
  expect(commands).toContain('do');
  const page = proseOf('docs/commands.md');
  expect(commands.filter((name) => !new RegExp(`\`(harnessie )?${name}[ \`]`).test(page))).toEqual([]);
});
