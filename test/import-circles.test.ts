import fs from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.\.?\/[^'"]+)['"]/g;

/** One circle for each import that leads back to a file being followed. Type imports and lazy ones count. */
function findCircles(sources: Record<string, string>) {
  const circles: string[] = [];
  const seen = new Set<string>();
  function follow(file: string, path: string[]) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const [, specifier = ''] of (sources[file] ?? '').matchAll(IMPORT))
      follow(posix.join(posix.dirname(file), specifier), [...path, file]);
  }
  for (const file of Object.keys(sources)) follow(file, []);
  return circles;
}

test('no source file imports itself through others, even for a type', () => {
  const files = fs
    .readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.tsx?$/.test(file) && !file.endsWith('.test.ts'));
  expect(files).toContain('core/model.ts');
  const sources = Object.fromEntries(files.map((file) => [file, fs.readFileSync(`src/${file}`, 'utf8')]));
  expect(findCircles(sources)).toEqual([]);
});

test.each([
  ['a type', "import type { A } from '../a.ts';"],
  ['a re-export', "export { a } from '../a.ts';"],
  ['a lazy import', "await import('../a.ts');"],
])('a circle that is closed by %s is found', (_, source) => {
  expect(findCircles({ 'a.ts': "import './b/c.tsx';", 'b/c.tsx': source })).toEqual(['a.ts > b/c.tsx > a.ts']);
});

test('two ways to one file are no circle', () => {
  expect(findCircles({ 'a.ts': "import './b.ts'; import './c.ts';", 'b.ts': "import './c.ts';" })).toEqual([]);
});
