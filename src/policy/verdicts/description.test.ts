import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isDescription, readDescription } from './description.ts';

const read = (text: string, templates: string[] = [], isGuess = false) => readDescription(text, { templates, isGuess });

const FILLED = `<!-- Thanks for helping!
Tell us what you did. -->
## Description

\`add\` now returns the sum, also of
negative numbers. Fixes #12.

Closes acme/calc#13, #14

## Type of change
- [x] Bug fix (a change that mends a fault)
- [ ] New feature

**Screenshots**

![after](https://example.invalid/a.png)

N/A

Checklist:
- [x] I have signed the [CLA](https://example.invalid/cla)
- [x] I've added tests and updated the changelog
- [x] Tests cover an empty list
  - [ ] Strings are converted
- [ ] Works on Windows
`;

test.each([FILLED, `\uFEFF${FILLED.replaceAll('\n', '\r\n')}`])(
  'a filled form gives its claims, and lists the rest',
  (text) => {
    const { claims, leftOut } = read(text);
    expect(isDescription(text)).toBe(true);
    expect(claims).toEqual(['`add` now returns the sum, also of\nnegative numbers.', 'Tests cover an empty list']);
    expect(leftOut.map(({ reason }) => reason).join(' ')).toBe(
      'reference reference type_of_change type_of_change no_statement no_statement process process unticked unticked comment',
    );
    expect(leftOut.at(-1)?.text).toBe('Thanks for helping!\nTell us what you did.');
  },
);

test.each([
  '- [x] I have signed the CLA, and add handles negatives',
  '- [x] The CLA bot rejects unsigned commits',
  '- [x] I have added a --json flag',
  '- [x] No new warnings are printed for an empty file',
  'Fixes #12 by rounding half to even.',
  'Fixes the crash on an empty list.',
  'For an empty list it returns\nNone.',
  '# Make add return the sum',
  'It prints:\n```\nFixes #12\n```',
  '## Acceptance criteria\n- [ ] All tests pass',
  '## Type of change\n- [x] Breaking: parse throws on NaN',
  '- [x] Bug fix (add returns the sum of negatives)',
  'Please review the parser, which now rejects empty input.',
  'Please check that an empty list gives 0.',
])('%j stays a claim', (text) => {
  expect(read(text)).toMatchObject({ claims: [expect.any(String)], leftOut: [] });
});

test.each([
  '- [ ] add returns the sum\n- [x] zero stays zero',
  '# Checklist\n<!-- for the release -->\nThe sum matters.\n\n- [ ] All tests pass\n- The docs are updated',
  '## Summary\n- The CLA page loads\n- Fixes #12 by rounding',
  'add returns the sum.',
])('%j is plain criteria', (text) => {
  expect(isDescription(text)).toBe(false);
});

test('open boxes stay claims where a file only looks like a description', () => {
  expect(read('Fixes #12\n## Checklist\n- [ ] it adds', [], true).claims).toEqual(['it adds']);
  const list = '- [x] it adds\n- [ ] it divides\n- [x] Tests added';
  expect(read(`See #12\n${list}`, [], true).claims).toEqual(['it adds', 'it divides', 'Tests added']);
  expect(read(`## What does this PR do?\n${list}`, [], true).claims).toEqual(['it adds']);
});

test('prose under a heading such as Description marks a description', () => {
  expect(isDescription('## Description\n\nadd throws on strings.\n\n- tidy imports')).toBe(true);
});

test("the repository's template is left out, unless the author wrote in it", () => {
  const template = 'Say why we need it.\n\n- [ ] The gnomes were told\n- [ ] Speed: ';
  const { claims } = read('Say why we need it.\n\n- [x] The gnomes were told\n- [x] Speed: doubled', [template]);
  expect(claims).toEqual(['Speed: doubled']);
});

test('no statement vanishes, wherever it stands', () => {
  const lead = fc.constantFrom('', '- ', '- [x] ', '- [ ] ', '  - [ ] ', '## ', '> ', 'Fixes #1. ', '<!-- ');
  const between = fc.constantFrom('\n', '\n\n', ' -->\n', '\n## Checklist\n', '\n## Type of change\n', '\n```\n');
  const property = fc.property(fc.array(fc.tuple(lead, between)), (parts) => {
    const { claims, leftOut } = read(parts.map(([a, b], at) => `${a}Input q${at}q gives a sum.${b}`).join(''));
    const all = [...claims, ...leftOut.map(({ text }) => text)].join();
    expect(parts.filter((_, at) => !all.includes(`q${at}q`))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
