import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const PAGES = fs
  .readdirSync('docs', { recursive: true, encoding: 'utf8' })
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

test('the reference index lists its pages, and the README lists all others', () => {
  const index = 'docs/reference/README.md';
  const indexOf = (page: string) => (page !== index && dirname(page) === dirname(index) ? index : 'README.md');
  const lists = (list: string, page: string) => linksOf(list).some((link) => join(dirname(list), link) === page);
  expect(PAGES.filter((page) => !lists(indexOf(page), page))).toEqual([]);
});

test('the page of commands lists every command', () => {
  const harnessie = (...args: string[]) =>
    execFileSync(process.execPath, ['dist/cli.js', ...args], { encoding: 'utf8' });
  const topLevel = harnessie('__complete', '--', '').trim().split('\n');
  const underMcp = [...harnessie('mcp', '--help').matchAll(/^ {2}(\w+) \[options\]/gm)].map(
    ([, name]) => `mcp ${name}`,
  );
  const commands = [...topLevel, ...underMcp];
  expect(commands).toEqual(expect.arrayContaining(['do', 'mcp renew']));
  const page = proseOf('docs/reference/commands.md');
  expect(commands.filter((name) => !new RegExp(`\`(harnessie )?${name}[ \`]`).test(page))).toEqual([]);
});
