import { describe, expect, test } from 'vitest';
import { followChecks } from './check-reach.ts';

const empty = (paths: string) => Object.fromEntries(paths.split(' ').map((path) => [path, '']));
const json = JSON.stringify;

describe('entry points', () => {
  const base = {
    ...empty('index.js cli.js src/a.js ci/run.js ci/boot.js ci/run.py sub/go.js pkg/__init__.py'),
    'package.json': json({ bin: { x: './cli.js' }, scripts: { a: 'npm run b', b: 'npm run a; node ci/run.js' } }),
    'ci/all.sh': '#!/bin/sh\n# node index.js\nset -e\npython3 ci/run.py\n',
  };
  test.each([
    ['CI=1 node --require ./ci/boot ci/run.js src/a.js', 'ci/run.js ci/boot.js'],
    ['npx mocha --require=ci/boot.js src/a.js', 'ci/boot.js'],
    ['uv run python -m ci.run', 'ci/run.py'],
    ['./ci/all.sh', 'ci/run.py ci/all.sh'],
    ['bash -c "(cd sub/ && node go.js) && node ci/run.js"', 'ci/run.js sub/go.js'],
    ['npm run --silent a', 'ci/run.js'],
    ['run-s "b*"', 'ci/run.js'],
    ['eslint src/a.js && node --check index.js && python -m pytest --cov=pkg && node cli.js -h', ''],
    ['node --test index.js; python -m py_compile ci/run.py; sh -n ci/all.sh', 'index.js'],
  ])('%s', (command, expected) => {
    const reached = new Set(followChecks(new Map(Object.entries(base)), [command]).paths);
    expect(
      Object.keys(base)
        .filter((path) => reached.has(path))
        .join(' '),
    ).toBe(expected);
  });
});
