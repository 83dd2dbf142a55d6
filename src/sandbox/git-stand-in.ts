/** No command sees a user's git folder. It sees a stand-in: a copy's own, or a view of the parts that git needs. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { neutralGitConfig } from '../core/git-config.ts';
import type { GitFolders } from './git-pointer.ts';
import { isFolder, isWithin, listFolder, readSetting, resolveLinks } from './host-paths.ts';
import type { GitPart, OwnGitFolder } from './sandbox.ts';

const COMMON_PARTS = ['objects', 'refs', 'packed-refs', 'reftable', 'shallow', 'info/exclude'];
const INDEX_PART = /^(index|sharedindex\.\w+)$/;

export interface StandIn extends OwnGitFolder {
  readonly access: 'read' | 'write';
  /** The user's git folders that it takes the place of. */
  readonly replaces: readonly string[];
}

/** Makes a view of `gitDir` in `scratch`. It lasts for one command, so it follows what the operator commits. */
export function viewGitFolder(path: string, { gitDir, common }: GitFolders, scratch: string): StandIn {
  const source = fs.mkdtempSync(join(scratch, 'git-'));
  const settings = readSetting(join(common, 'config'));
  const format = {
    objects: /^\s*objectformat\s*=\s*sha256/im.test(settings) ? 'sha256' : 'sha1',
    refs: /^\s*refstorage\s*=\s*reftable/im.test(settings) ? 'reftable' : 'files',
  } as const;
  fs.writeFileSync(join(source, 'config'), neutralGitConfig(settings, format));
  fs.writeFileSync(join(source, 'HEAD'), `${readSetting(join(gitDir, 'HEAD'))}\n`);
  const ownParts = listFolder(gitDir).filter((name) => INDEX_PART.test(name));
  const parts = [...findParts(common, COMMON_PARTS), ...findParts(gitDir, ownParts)];
  return { path, source, parts, access: 'read', replaces: [gitDir, common] };
}

/** A part that is a link out of the git folder could lead anywhere. */
function findParts(folder: string, names: readonly string[]): GitPart[] {
  return names.flatMap((name) => {
    const source = resolveLinks(join(folder, name));
    return source !== undefined && isWithin(source, folder) ? [{ name, source }] : [];
  });
}

/** Gives each part something to be mounted on, or a link where nothing can be mounted. What was there is not followed. */
export function placeParts({ source: folder, parts }: StandIn, as: 'mount points' | 'links'): void {
  for (const { name, source } of parts) {
    const place = join(folder, name);
    fs.rmSync(place, { recursive: true, force: true });
    fs.mkdirSync(dirname(place), { recursive: true });
    if (as === 'links') fs.symlinkSync(source, place);
    else if (isFolder(source)) fs.mkdirSync(place);
    else fs.writeFileSync(place, '');
  }
}

export function pointTo({ source }: StandIn): string {
  return `gitdir: ${source}\n`;
}

/**
 * For a backend that cannot mount, in a workspace whose `.git` cannot be moved aside: a `git` program, to go first on
 * PATH, that names the stand-in. GIT_DIR in the environment would also reach the repositories that tests make.
 */
export function writeGitLauncher(folder: string, workspace: string, standIns: readonly StandIn[]): void {
  const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const cases = standIns.map(
    ({ path, source }) =>
      `    ${quote(dirname(join(workspace, path)))}) export GIT_DIR=${quote(source)} GIT_WORK_TREE="$folder"; break ;;`,
  );
  const script = `#!/bin/sh
folder=$(
  while :; do
    case $1 in
      -C) cd "$2" 2>/dev/null && shift 2 || exit ;;
      -c) shift 2 || exit ;;
      init | clone | --git-dir*) exit ;;
      -*) shift ;;
      *) pwd -P; exit ;;
    esac
  done
)
while [ -z "$GIT_DIR" ] && [ -n "$folder" ]; do
  case $folder in
${cases.join('\n')}
  esac
  [ -e "$folder/.git" ] && break
  folder=\${folder%/*}
done
IFS=:
for folder in $PATH; do
  [ "$folder" != ${quote(folder)} ] && [ -x "$folder/git" ] && exec "$folder/git" "$@"
done
echo 'git: not found' >&2
exit 127
`;
  fs.mkdirSync(folder);
  fs.writeFileSync(join(folder, 'git'), script, { mode: 0o755 });
}
