import { expect, test } from 'vitest';
import { buildEnvironment } from './environment.ts';

const build = (host) =>
  buildEnvironment(host, { shared: [] }, { workspace: '/w', home: '/h', temporary: '/t', searchPath: [] });

test("commands get the terminal's own word on colour, and no other", () => {
  const terminal = { TERM: 'xterm-256color', COLORTERM: 'truecolor', NO_COLOR: '1', CI: '1' };
  expect(build(terminal)).toMatchObject(terminal);
  expect(Object.keys(build({})).filter((name) => name in terminal)).toEqual(['TERM']);
});
