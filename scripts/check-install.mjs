// Installs the package outside the checkout, as a user would, and runs the demo and a new project from there.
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
  const from = source === 'git' ? [`git+${pathToFileURL(checkout)}`] : ['--global', pack()];
  run('npm', 'install', '--prefix', scratch, '--engine-strict', '--no-audit', '--no-fund', ...from);
  const harnessie = join(scratch, source === 'git' ? 'node_modules/.bin' : 'bin', 'harnessie');
  run(harnessie, 'demo');
  run(harnessie, 'init', 'project');
  run(harnessie, '--root', 'project', 'run', 'workflows/hello.yaml');
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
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
