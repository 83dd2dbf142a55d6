// Installs the package outside the checkout, as a user would, and runs the demo, a new project and the examples.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const source = process.argv[2];
if (source !== 'tarball' && source !== 'git') {
  console.error('Usage: node scripts/check-install.mjs tarball|git');
  process.exit(2);
}

const scratch = fs.mkdtempSync(join(tmpdir(), 'harnessie-install-'));
try {
  // A global install from git races with npm's own preparation of the clone, so that one is local.
  const spec = source === 'tarball' ? pack() : `git+${pathToFileURL(checkout)}`;
  const from = source === 'tarball' ? ['--global', spec] : [spec];
  run('npm', 'install', '--prefix', scratch, '--engine-strict', '--no-audit', '--no-fund', ...from);
  const harnessie = join(scratch, source === 'git' ? 'node_modules/.bin' : 'bin', 'harnessie');
  run(harnessie, 'demo');
  run(harnessie, 'init', 'project');
  run(harnessie, '--root', 'project', 'run', 'workflows/hello.yaml');
  checkExamples(spec);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}

/**
 * The shipped examples, as a program of their own: no dev dependency or optional peer of ours is within their reach.
 * @param {string} spec what npm installs
 * @returns {void}
 */
function checkExamples(spec) {
  const examples = join(scratch, source === 'git' ? '' : 'lib', 'node_modules/harnessie/examples');
  fs.cpSync(examples, join(scratch, 'examples'), { recursive: true });
  const app = join(scratch, 'examples/library');
  run('npm', 'install', '--prefix', app, '--install-links', '--engine-strict', '--no-audit', '--no-fund', spec);
  const tsc = join(app, 'node_modules/typescript/bin/tsc');
  const strict = ['--strict', '--exactOptionalPropertyTypes', '--module', 'nodenext', '--noEmit'];
  const types = join(app, 'node_modules/harnessie/dist/types');
  // The declarations alone need no types of Node's.
  run(process.execPath, tsc, ...strict, '--types', '', join(types, 'index.d.ts'), join(types, 'testing.d.ts'));
  run(process.execPath, tsc, '-p', app);
  // The compiler does not check JavaScript under node_modules.
  fs.copyFileSync(join(examples, 'plugin/index.js'), join(app, 'plugin.js'));
  const checkJs = ['--checkJs', '--typeRoots', join(app, 'node_modules/@types')];
  run(process.execPath, tsc, ...strict, ...checkJs, '--types', 'node', join(app, 'plugin.js'));
  execFileSync(process.execPath, ['dist/main.js'], { cwd: app, stdio: ['ignore', 'inherit', 'inherit'] });
}

/** @returns {string} the tarball's path */
function pack() {
  run('npm', 'pack', checkout, '--loglevel=warn');
  return join(scratch, String(fs.readdirSync(scratch).find((file) => file.endsWith('.tgz'))));
}

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {void}
 */
function run(program, ...args) {
  execFileSync(program, args, { cwd: scratch, stdio: ['ignore', 'inherit', 'inherit'] });
}
