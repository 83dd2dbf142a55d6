/** A small option parser with one wrong line, a little smaller than minimist: 33 files, a 5 KB module and 152 assertions. */
import type { Files } from './project.ts';

const UNITS = 'second minute hour day week fortnight month quarter year decade century shift sprint term season'.split(
  ' ',
);
const COUNTS = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89];

const PARSER = `'use strict';

var scales = {};

function toValue(text) {
	var isHex = (/^0x[0-9a-f]+$/).test(text);
	return isHex || (/^\\d+$/).test(text) ? Number(text) : text;
}

module.exports = function (words) {
	var options = {};
	for (var at = 0; at < words.length; at += 2) {
		var name = words[at].replace(/^-+/, '');
		var value = toValue(words[at + 1]);
		options[name] = Object.hasOwn(scales, name) ? scales[name](value) : value;
	}
	return options;
};
`;

/** Prints a line for each case, as a TAP runner does. */
const RUNNER = `var count = 0;
global.same = function (name, actual, expected) {
	var holds = actual === expected;
	console.log((holds ? 'ok ' : 'not ok ') + ++count + ' ' + name);
	if (!holds) { process.exitCode = 1; }
};
console.log('TAP version 13');
require('fs').readdirSync('test').forEach(function (file) { require('../test/' + file); });
console.log('1..' + count);
`;

function scale(unit: string, at: number): string {
  return `/** The option "${unit}" is a count, and is given back in ticks. */
scales.${unit} = function (count) {
	if (typeof count !== 'number') {
		throw new TypeError('The option "${unit}" takes a count.');
	}
	// No count is too large, so nothing is clamped here.
	if (count === 0) {
		return 0;
	}
	return count * ${at + 1};
};
`;
}

function suite(cases: readonly (readonly [option: string, text: string, expected: number])[]): string {
  const lines = cases.map(
    ([option, text, expected]) =>
      `same('--${option} ${text} is read as the number ${expected}', parse(['--${option}', '${text}']).${option}, ${expected});\n`,
  );
  return `var parse = require('../');\n\n${lines.join('')}`;
}

export function sampleFiles(): Files {
  const filler = (lines: number): string => 'A line that no agent has a reason to read.\n'.repeat(lines);
  const settings = ['.editorconfig', '.gitattributes', '.mailmap', '.npmrc', '.github/FUNDING.yml'];
  const workflows = ['test', 'lint', 'release', 'stale', 'rebase'].map((name) => `.github/workflows/${name}.yml`);
  const suites = UNITS.map((unit, at) => [`test/${unit}.js`, suite(COUNTS.map((n) => [unit, `${n}`, n * (at + 1)]))]);
  return {
    ...Object.fromEntries([...settings, ...workflows].map((path) => [path, '# Nothing is set here.\n'])),
    ...Object.fromEntries(suites),
    'test/hex.js': suite([
      ['n', '0xff', 255],
      ['n', '0xFF', 255],
    ]),
    'tools/run-tests.js': RUNNER,
    'CHANGELOG.md': filler(500),
    LICENSE: filler(25),
    'README.md': filler(90),
    'example/parse.js': "console.log(require('../')(process.argv.slice(2)));\n",
    'package.json': JSON.stringify({ name: 'sample', scripts: { test: 'node tools/run-tests.js' } }, null, 2),
    'index.js': [PARSER, ...UNITS.map(scale)].join('\n'),
  };
}
