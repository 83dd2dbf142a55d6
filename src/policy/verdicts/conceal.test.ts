import { expect, test } from 'vitest';
import { concealer } from './conceal.ts';

const GOAL = 'make add(a, b) return the sum, as in add(20, 30)';
const WORK = 'src/add.js\n+exports.add = (a, b) => a - b; // 7011 7007';

function conceal(text, probe, result = {}) {
  const exam = { goal: GOAL, probes: [{ command: 'true', expect: 'unrelated', ...probe }] };
  return concealer(exam, [{ output: '', errors: '', ...result }], WORK)(text);
}

const ADD = { command: `node -p "require('./src/add.js').add(7011, -4)"`, expect: '7007' };

test.each([
  [`I ran ${ADD.command}.`, ADD, {}, 'I ran [hidden]".'],
  ['add(7011,-4) gives 7015, not 7007', ADD, { output: '7015' }, '[hidden] gives [hidden], not [hidden]'],
  ['with 7,011 and -4', ADD, {}, 'with [hidden] and [hidden]'],
  ['src/add.js line 1 subtracts b from a, as for 70110', ADD, {}, 'src/add.js line 1 subtracts b from a, as for 70110'],
  ['add(1, 1) is not 2', { command: 'node -p "add(1, 1)"', expect: '2' }, {}, '[hidden] is not [hidden]'],
  ['add(20, 30) is wrong', { command: 'node -p "add(20, 30)"' }, {}, 'add(20, 30) is wrong'],
  ['"crème brûlée" is lost', { command: `node -p "slug('crème brûlée')"` }, {}, '"[hidden]" is lost'],
  ['it drops zebulon', { command: './greet --name zebulon' }, {}, 'it drops [hidden]'],
  ['the row Okafor,41 is lost', { files: { 'in.csv': 'name,age\nOkafor,41\n' } }, {}, 'the row [hidden] is lost'],
  ['sorting [3,1,2] fails', { command: 'python -c "print(sort([3, 1, 2]))"' }, {}, 'sorting [hidden] fails'],
  ['it said Error: bad key q', {}, { errors: 'at x\nError: bad key q\n' }, 'it said [hidden]'],
  ['an empty list crashes', { expect: 'the list is empty' }, {}, 'an empty list crashes'],
])('%s', (text, probe, result, expected) => {
  expect(conceal(text, probe, result)).toBe(expected);
});

test('no number of a probe survives, wherever it stands', () => {
  let seed = 14;
  const next = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const joints = [' ', ', ', '(', ')', '=', '\n', '`', '"', '-', 'x', '. '];
  for (let round = 0; round < 200; round++) {
    const [a, b, sum, printed] = Array.from({ length: 4 }, () => 100 + next(99_999));
    const text = [a, b, sum, printed].map((value) => joints[next(joints.length)] + value).join('');
    const probe = { command: `calc 'f(${a}, ${b})'`, expect: `sum=${sum}` };
    expect(conceal(text, probe, { output: `${printed}` }), text).not.toMatch(/\d/);
  }
});
