/** Loaded ahead of every Node program of a check. It does nothing until the program proves to be a test runner. */
import fs from 'node:fs';
import Module from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { hookJest, type JestCore } from './jest.ts';
import { hookMocha, type Mocha } from './mocha.ts';
import { hookNodeTest, hookTestFile } from './node-test.ts';
import { channel, detach, joinParents } from './report.ts';
import { hookVitest } from './vitest.ts';

const VITEST = /\/vitest\/(vitest\.mjs|dist\/cli[\w-]*\.js)$/;
/** They have no hook, and a runner that their tests start must not be taken for the check's own. */
const OTHER_RUNNERS = /\/node_modules\/(ava|tap|tape|jasmine|uvu|qunit|karma|cypress|playwright|@playwright\/test)\//;

function findProgram(): string {
  try {
    return fs.realpathSync(process.argv[1] ?? '');
  } catch {
    return '';
  }
}

function watchModules(): void {
  const loader = Module as unknown as { _load(request: string, ...rest: unknown[]): unknown };
  const { _load: load } = loader;
  let hasMocha = false;
  loader._load = function (this: unknown, request: string, ...rest: unknown[]): unknown {
    const loaded = load.call(this, request, ...rest);
    if (request === '@jest/core') return hookJest(loaded as JestCore);
    if (request === 'tape') detach();
    if (!hasMocha && /(^|\/)mocha(\.c?js)?$/.test(request)) {
      const { prototype } = Object(loaded) as { prototype?: Mocha };
      hasMocha = typeof prototype?.loadFilesAsync === 'function';
      if (prototype && hasMocha) hookMocha(prototype);
    }
    return loaded;
  };
}

function attach(program: string): void {
  joinParents();
  // The shim took itself off the path, and a script that sets NODE_OPTIONS needs it again.
  const shim = `${__dirname}/shims/node`;
  if (!process.env.PATH?.includes(shim)) process.env.PATH = `${shim}:${process.env.PATH}`;
  if (VITEST.test(program)) hookVitest();
  else {
    hookNodeTest();
    watchModules();
  }
}

if (channel && isMainThread) {
  const program = findProgram();
  if (process.env.NODE_TEST_CONTEXT) hookTestFile();
  else if (OTHER_RUNNERS.test(program)) detach();
  else attach(program);
}
