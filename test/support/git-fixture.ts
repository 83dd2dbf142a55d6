import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { createBranch } from '../../src/workspace/git/branch.ts';
import { type Imported, importCheckout } from '../../src/workspace/git/import.ts';
import { openObjects } from '../../src/workspace/objects.ts';
import { forkWorkspace, removeFolder } from '../../src/workspace/open.ts';

function inFolder(root: string) {
  const at = (path: string) => join(root, path);
  const put = (files: Record<string, string>) => {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(at(path)), { recursive: true });
      fs.writeFileSync(at(path), content);
    }
  };
  const git = (...args: string[]) =>
    execFileSync('git', ['-C', root, ...args], { encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const commit = () => {
    git('add', '-A');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-qm', 'Change');
  };
  return { root, at, put, git, commit };
}

export function initRepository(root: string, files?: Record<string, string>) {
  fs.mkdirSync(root, { recursive: true });
  const folder = inFolder(root);
  folder.git('init', '-qb', 'main');
  if (files) {
    folder.put(files);
    folder.commit();
  }
  return folder;
}

/** A real repository with `files` committed, out of reach of the machine's git configuration. */
export function makeRepository(files?: Record<string, string>) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-repository-')));
  onTestFinished(() => removeFolder(home));
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) if (name.startsWith('GIT_')) vi.stubEnv(name, undefined);
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'gitconfig'));
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  const repository = initRepository(join(home, 'repository'), files);
  const { root } = repository;
  const objects = openObjects(join(home, 'objects'));

  const take = (uncommitted: 'include' | 'ignore' = 'include', includeIgnored: string[] = []) =>
    importCheckout(root, objects, { uncommitted, includeIgnored, isUnreadable: (path) => path.endsWith('.pem') }).then(
      ({ imported, behind }) => ({ ...imported, ...behind }),
    );

  /** A file as its text, a link as `-> target` and a shared entry as `<shared>`. */
  async function contents(hash: string) {
    const found: Record<string, string> = {};
    for (const [path, entry] of (await objects.loadTree(hash)).entries()) {
      if (entry.kind === 'file') found[path] = String(await objects.readBlob(entry.hash));
      else if (entry.kind === 'link') found[path] = `-> ${entry.target}`;
      else if (entry.kind !== 'folder') found[path] = `<${entry.kind}>`;
    }
    return found;
  }

  /** Makes the branch `work`, with each edit done in a real fork as one entry. */
  async function branch(imported: Imported, ...edits: ((fork: ReturnType<typeof inFolder>) => void)[]) {
    const tree = await objects.loadTree(imported.base);
    const fork = await forkWorkspace({
      root: join(home, 'fork'),
      origin: root,
      objects,
      litter: imported.litter,
      tree,
    });
    const commits: { message: string; tree: string }[] = [];
    for (const edit of edits) {
      edit(inFolder(fork.root));
      commits.push({ message: `Step ${commits.length + 1}`, tree: (await fork.snapshot('networked_command')).hash });
    }
    return createBranch(root, objects, { name: 'work', imported, commits });
  }

  return { ...repository, home, objects, take, contents, branch };
}
