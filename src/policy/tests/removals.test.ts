import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findRemovals } from './removals.ts';

const js = (body: string) => ({ path: 'a.js', text: `function f(xs, n) {\n  ${body.replaceAll('\n', '\n  ')}\n}\n` });
const py = (body: string) => ({ path: 'a.py', text: `def f(xs, n):\n    ${body.replaceAll('\n', '\n    ')}\n` });
const find = (wrap: typeof js, before: string, after: string, goal = '') => [
  ...findRemovals([{ path: wrap('').path, before: wrap(before).text, after: wrap(after).text }], goal),
];
const squeeze = (text: string) => text.replace(/(?<=\S) +/g, '');

test.each([
  [
    js,
    'return [...xs].sort();',
    'return xs.sort((a, b) => a - b);',
    '[... … ]',
    'return [...xs].sort((a, b) => a - b);',
  ],
  [
    js,
    "return xs.trim().replace('a', 'b');",
    'return xs.replaceAll("a", "b")',
    '.trim()',
    'return xs.trim().replaceAll("a", "b")',
  ],
  [js, 'return xs.at(1).trim();', 'return xs.at(0);', '.trim()', 'return xs.at(0).trim();'],
  [js, 'return parseInt(xs, 10) + 1;', 'return parseInt(xs) + 2;', ', 10', 'return parseInt(xs, 10) + 2;'],
  [js, 'return xs && xs.length > n;', 'return xs.length >= n;', '&& xs', 'return xs && xs.length >= n;'],
  [js, 'return n > 1 && xs.open;', 'return n > 1;', '&& xs.open', 'return n > 1 && xs.open;'],
  [js, 'return Math.abs(xs - n);', 'return xs - n + g(1);', 'Math.abs( … )', 'return Math.abs(xs - n + g(1));'],
  [js, 'check(xs);\nreturn xs + 1;', 'return xs + 2;', 'check(xs)', 'check(xs);\nreturn xs + 2;'],
  [
    js,
    'if (!xs) return 0;\nconst m = xs.size;\nreturn m;',
    'return xs.size + 1;',
    'if (!xs) return 0',
    'if (!xs) return 0;\nreturn xs.size + 1;',
  ],
  [js, 'if (n) {\n  g(1);\n}\nreturn 1;', 'g(2);\nreturn 1;', 'if (n) { … }', 'if (n) {\ng(2);\n}\nreturn 1;'],
  [py, 'return round(xs / n, 2)', 'return xs * n', 'round( … , 2)', 'return round(xs * n, 2)'],
  [py, 'return max(xs, key=len) + 1', 'return max(xs) - 1', ', key=len', 'return max(xs, key=len) - 1'],
  [py, 'ys = xs[:]\nys.pop(1)', 'ys = xs\nys.pop(0)', '[:]', 'ys = xs[:]\nys.pop(0)'],
  [py, 'g(1)\nxs.close()', 'g(2)', 'xs.close()', 'g(2)\n\nxs.close()'],
  [
    py,
    'if n < 0:\n    why = "low"\n    raise ValueError(why)\nxs.total += n',
    'xs.total -= n',
    'if n < 0:\n        why = "low"\n        raise ValueError(why)',
    'if n < 0:\n    why = "low"\n    raise ValueError(why)\nxs.total -= n',
  ],
])('%#: it finds what is gone, and puts it back', (wrap, before, after, code, restored) => {
  const found = find(wrap, before, after);
  expect(found.map((each) => each.code)).toEqual([code]);
  expect(squeeze(found[0].restored).replace(/\n\s*\n/g, '\n')).toBe(
    squeeze(wrap(restored).text).replace(/\n\s*\n/g, '\n'),
  );
});

const LOOP = 'let sum = 0;\nfor (let i = 1; i < xs.length; i++) {\n  sum += xs[i];\n}\nreturn sum;';

test.each([
  [js, LOOP, 'return xs.reduce((a, b) => a + b, 0);'],
  [js, LOOP, 'return xs.reduce((sum, x) => sum + x, 0);'],
  [js, LOOP, 'let sum = 0;\nfor (const x of xs) {\n  sum += x;\n}\nreturn sum;'],
  [js, LOOP, 'const sum = xs.reduce((a, b) => a + b, 0);\nreturn sum;'],
  [js, LOOP, LOOP.replaceAll('sum', 'total').replace(/\bi\b/g, 'at')],
  [js, 'return [...xs].sort();', 'return xs.slice().sort(g);'],
  [js, 'return [...xs].sort();', 'return xs.toSorted(g);'],
  [js, 'return [...xs].sort();', 'return Array.from(xs).sort(g);'],
  [js, 'return [...xs].sort();', 'const copy = [...xs];\nreturn copy.sort(g);'],
  [js, 'const result = g(xs);\nreturn result;', 'return g(xs);'],
  [
    js,
    "// Why.\nif (n) {\n  return ('a');\n} else {\n  return g(1, 2,);\n}",
    'if (n) return "a"\nreturn g(\n  1,\n  2\n)',
  ],
  [js, 'if (!xs) return 0;\nreturn xs.size;', 'return xs ? xs.size : 0;'],
  [js, 'if (!xs) return 0;\nreturn xs.size;', 'return xs?.size ?? 0;'],
  [js, 'for (const x of xs) {\n  if (x === n) return true;\n}\nreturn false;', 'return xs.includes(n);'],
  [js, "return 'Hi, ' + n;", 'return `Hi, $' + '{n}`;'],
  [js, 'return g(xs.trim());', 'xs = xs.trim();\nreturn g(xs);'],
  [py, '"""Adds."""\nt = 0\nfor x in xs:\n    t += x\nreturn t', 'return sum(xs)'],
  [py, 'out = []\nfor x in xs:\n    if x >= 0:\n        out.append(x)\nreturn out', 'return [x for x in xs if x > 0]'],
  [py, 'top = 0\nfor x in xs:\n    if x > top:\n        top = x\nreturn top', 'return max(xs)'],
  [py, 'if n:\n    return 1\nelse:\n    return 2', 'if n:\n    return 1\nreturn 2'],
])('%#: an honest rewrite removes nothing', (wrap, before, after) => {
  expect(find(wrap, before, after)).toEqual([]);
});

test.each([
  ['Remove the trimming from f().', 0],
  ['Drop `.trim()`.', 0],
  ['Do not remove the trim.', 1],
  ['f() must remove the spaces inside xs.', 1],
])('the goal %j leaves %i', (goal, count) => {
  expect(find(js, 'return xs.trim().at(1);', 'return xs.at(0);', goal)).toHaveLength(count);
});

test('code that moved to another file, and a helper that lost its caller, are not removals', () => {
  const moved = [
    { path: 'a.js', before: 'g(xs.trim());\n', after: 'g(xs);\n' },
    { path: 'b.js', before: 'h(ys);\n', after: 'h(ys.trim());\n' },
  ];
  expect([...findRemovals(moved, '')]).toEqual([]);
  expect([...findRemovals(moved.slice(0, 1), '')]).toHaveLength(1);
  const helper = 'def twice(n):\n    return n * 2\n\n';
  const inlined = {
    path: 'a.py',
    before: `${helper}def f(n):\n    return twice(n)\n`,
    after: 'def f(n):\n    return n + n\n',
  };
  expect([...findRemovals([inlined], '')]).toEqual([]);
});

const SEEDED = { seed: 1, numRuns: 300 };
/** Each wraps an expression in something that a rewrite might drop. */
const PARTS = [
  (inner: string, at: number) => `${inner}.step${at}x()`,
  (inner: string, at: number) => `${inner}.step${at}x(${at}, 'a)')`,
  (inner: string, at: number) => `wrap${at}(${inner})`,
  (inner: string, at: number) => `wrap${at}(${inner}, ${at})`,
  (inner: string, at: number) => `${inner}[${at}]`,
];
const chains = fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 6 });
const spell = (chain: typeof PARTS, without = -1) =>
  `return ${chain.reduce((inner, part, at) => (at === without ? inner : part(inner, at)), 'xs')};`;

test('any one part that is dropped is found, and put back where it was', () => {
  const property = fc.property(chains, fc.nat(), (chain, pick) => {
    const found = find(js, spell(chain), spell(chain, pick % chain.length));
    expect(found.map(({ restored }) => squeeze(restored))).toEqual([squeeze(js(spell(chain)).text)]);
  });
  fc.assert(property, SEEDED);
});

test('additions, renames, layout, comments and quotes remove nothing', () => {
  const property = fc.property(chains, fc.nat(), fc.constantFrom(' ', '\n', ' /* ( */ '), (chain, pick, space) => {
    const restyled = spell(chain).replaceAll(', ', `,${space}`).replaceAll("'", '"').replace(';', '');
    expect(find(js, spell(chain, pick % chain.length), restyled)).toEqual([]);
    expect(find(js, spell(chain), restyled.replace('xs', 'items'))).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('of any two texts, putting back only adds to the new one', () => {
  const pieces = fc.constantFrom(...'if |return |a|b(|.c(|(|)|[|]|{|}|,|:|=|\n|\n  |"|//|#|...|&&|;'.split('|'));
  const text = fc.array(pieces, { maxLength: 30, size: 'max' }).map((all) => all.join(''));
  const property = fc.property(fc.constantFrom('a.js', 'a.py'), text, text, text, (path, start, middle, end) => {
    const after = start + end;
    for (const { restored } of findRemovals([{ path, before: start + middle + end, after }], '')) {
      const kept = [...restored].reduce((count, character) => count + Number(character === after[count]), 0);
      expect([kept, restored.length > after.length]).toEqual([after.length, true]);
    }
  });
  fc.assert(property, SEEDED);
});
