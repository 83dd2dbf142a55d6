import fs from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openCopy } from '../../src/change/copy.ts';
import { removeForks } from '../../src/change/forks.ts';
import { parseUnreadable } from '../../src/config/ignore-file.ts';
import { replaceFile } from '../../src/core/replace-file.ts';
import { admitSandbox } from '../../src/sandbox/admit.ts';
import { openReportStore } from '../../src/store/folder-store.ts';
import { openRecorder } from '../../src/store/recorder.ts';
import { forkWorkspace } from '../../src/workspace/open.ts';

const admissions = new Map();
export function admitted(backend = 'bubblewrap') {
  if (!admissions.has(backend)) admissions.set(backend, admitSandbox({ ...process.env, HARNESSIE_SANDBOX: backend }));
  return admissions.get(backend);
}

/** The real record, store and sandbox of a run on a repository of `makeRepository`. */
export async function copyBench(repository, { backend = 'bubblewrap', includeIgnored = [] } = {}) {
  const { home, root, objects } = repository;
  const imported = await repository.take('include', includeIgnored);
  const [scratch, folder] = [join(home, 'private'), join(home, 'report')];
  for (const path of [scratch, folder]) fs.mkdirSync(path);
  const events = [];
  const record = await openRecorder(
    (onStored) => openReportStore({ home: scratch, id: 'run', folder }, onStored),
    (event) => events.push(event),
  );
  onTestFinished(record.close);
  onTestFinished(() => removeForks(scratch));
  const services = {
    ...{ record, objects, scratch, privateFolders: [scratch], createdAt: 0, signal: new AbortController().signal },
    project: { tools: { readOnlyPaths: [], litter: imported.litter, checkTimeoutSeconds: 60 } },
    unreadable: parseUnreadable('secret.txt'),
    checkout: { base: imported.base, commit: imported.head, git: { folder: root, imported } },
    sandbox: () => admitted(backend),
  };
  let copies = 0;
  async function open(tree = imported.base, network = false) {
    const key = `copy-${++copies}`;
    const grant = { role: 'worker', agent: 'builder', phase: 'work', network };
    const copy = await openCopy(services, { key, tree, origin: root, grant });
    onTestFinished(copy.close);
    const sh = (shell: string, more = {}) =>
      copy.run({ key, emit() {} }, { run: { shell }, timeoutSeconds: 60, maxOutputBytes: 4000, ...more });
    return { copy, sh };
  }
  /** The tree after files are written as a file tool writes them, and then after `edit`. */
  async function work(files: Record<string, string>, edit = (_fork: string) => {}) {
    const tree = await objects.loadTree(imported.base);
    const fork = await forkWorkspace({
      root: join(home, 'fork'),
      origin: root,
      objects,
      litter: imported.litter,
      tree,
    });
    for (const [path, text] of Object.entries(files)) {
      replaceFile(join(fork.root, path), text);
      await fork.snapshotPath(path);
    }
    edit(fork.root);
    return (await fork.snapshot('networked_command')).hash;
  }
  return { imported, services, events, open, work };
}
