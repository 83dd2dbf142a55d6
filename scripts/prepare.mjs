// Installs missing dependencies, then builds. npm runs this for a git URL too, so it writes only inside the checkout.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

if (!hasDependencies()) {
  console.error('Installing dependencies...');
  // The npm that started us hands its settings down, and scripts would start this file again.
  const flags = ['--global=false', '--location=project', '--prefix=.', '--include=dev', '--ignore-scripts'];
  const { status } = spawnSync('npm', ['ci', ...flags, '--dry-run=false', '--no-audit', '--no-fund'], {
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) {
    console.error('The dependencies could not be installed. Mend the cause above, then run: npm ci');
    process.exit(1);
  }
}
await import('./build.mjs');

/**
 * Whether node_modules holds every locked version. A link belongs to someone else and is never replaced.
 * @returns {boolean}
 */
function hasDependencies() {
  if (fs.lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = JSON.parse(fs.readFileSync('package-lock.json', 'utf8')).packages;
  return Object.entries(locked).every(([folder, { version, optional }]) => {
    if (folder === '') return true;
    const manifest = `${folder}/package.json`;
    return fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version : optional;
  });
}
