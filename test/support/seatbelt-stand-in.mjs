// Stands in for `sandbox-exec -f POLICY COMMAND...` on Linux: bubblewrap enforces the policy's rules on file paths.
// It says nothing about whether macOS accepts the policy, nor about its other rules.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

const [bwrap, , policy, ...command] = process.argv.slice(2);
const rules = fs.readFileSync(policy, 'utf8').split(/\n(?=\()/);
const places = new Map();
for (const rule of rules) {
  const [, verb, operations = ''] = /^\((allow|deny) (file-[^(]*)/.exec(rule) ?? [];
  for (const [, filter, quoted] of verb ? rule.matchAll(/\((subpath|literal) ("(?:[^"\\]|\\.)*")\)/g) : []) {
    const path = JSON.parse(quoted);
    if (path.startsWith('/dev/') || !fs.existsSync(path) || (filter === 'literal' && isFolder(path))) continue;
    const inherited = [...places].findLast(([folder]) => `${path}/`.startsWith(`${folder}/`))?.[1];
    const access = { read: false, write: false, ...inherited };
    if (operations.includes('file-read*')) access.read = verb === 'allow';
    if (operations.includes('file-write*')) access.write = verb === 'allow';
    // The last rule wins, as the last mount does.
    places.delete(path);
    places.set(path, access);
  }
}

function isFolder(path) {
  return fs.statSync(path).isDirectory();
}

const unreadable = `${policy}.unreadable`;
fs.writeFileSync(unreadable, '', { mode: 0 });
const mounts = [...places].flatMap(([path, { read, write }]) => {
  if (read) return [write ? '--bind' : '--ro-bind', path, path];
  return isFolder(path) ? ['--tmpfs', path] : ['--ro-bind', unreadable, path];
});
const closed = [...places].filter(([path, { read }]) => !read && isFolder(path)).map(([path]) => path);
// Seatbelt follows any link, since the policy lets metadata be read.
const links = ['/bin', '/sbin', '/lib', '/lib64']
  .filter((path) => fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
  .flatMap((path) => ['--symlink', fs.readlinkSync(path), path]);
const flags = [
  ...['--unshare-all', '--cap-drop', 'ALL', '--die-with-parent', '--dev', '/dev', '--proc', '/proc', ...links],
  ...mounts,
  ...[...closed, '/proc', '/'].flatMap((path) => ['--remount-ro', path]),
];
process.exit(
  spawnSync(bwrap, [...flags, '--chdir', process.cwd(), '--', ...command], { stdio: 'inherit' }).status ?? 1,
);
