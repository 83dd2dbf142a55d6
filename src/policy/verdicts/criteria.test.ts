import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listCriteria } from './criteria.ts';

test.each([
  ['It adds - and subtracts.\n**Bold** too.\n-1 is fine.\n1.5 is too.', []],
  ['# Claims\n- a\n* b\n+ c\n1. d\n2) e\n- [ ] f\n- [X] g\n[ ] h', [...'abcdefgh']],
  ['- a\n  more\nlazy\n  - nested\n\n\t- tabbed\n- b', ['a\n  more\nlazy\n  - nested\n\n\t- tabbed', 'b']],
  ['1. a\n  - nested\n2. b', ['a\n  - nested', 'b']],
  ['    - a\n    - b', ['a', 'b']],
  ['- a\n\nProse.\n\n- b\n## More\n- c\n* * *\n---', ['a', 'b', 'c']],
  ['```\n- no\n```\n- a\n~~~~\n- no\n~~~\n- no\n~~~~\n- b', ['a', 'b']],
  ['- a\n  ```\n- code\n  ```\n- b', ['a\n  ```\n- code\n  ```', 'b']],
  ['<!--\n- no\n```\n-->\n- a <!-- hint -->\n- [ ] <!-- fill in -->\n-\n- b', ['a', 'b']],
  ['- opens with `<!--`\n- closes with `-->`', ['opens with `<!--`', 'closes with `-->`']],
  ['```\n- a\n<!--\n- b', ['a\n<!--', 'b']],
])('%j', (text, items) => {
  expect(listCriteria(text)).toEqual(items);
  expect(listCriteria(`\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`)).toEqual(items);
});

test('every item of a list comes back, whatever its marker and spacing', () => {
  const marker = fc.constantFrom('- ', '*\t', '10. ', '- [x] ');
  const item = fc.tuple(marker, fc.stringMatching(/^[a-z][a-z *-]*[a-z]$/), fc.constantFrom('\n', '\n\n', ' \r\n'));
  const property = fc.property(fc.array(item), (items) => {
    expect(listCriteria(items.flat().join(''))).toEqual(items.map(([, text]) => text));
  });
  fc.assert(property, { seed: 1 });
});
