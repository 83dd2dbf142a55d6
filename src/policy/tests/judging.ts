/** The files that a check may not write to while it runs. */
import { posix } from 'node:path';
import { listFolders } from './by-path.ts';
import { CODE } from './named.ts';
import { isRunnerConfig, isToolConfig, shadowsRunner } from './runner-config.ts';
import { INSTALLED, readSides } from './sides.ts';
import { type Files, rememberByText } from './texts.ts';

export interface Judging {
  /** Test code and runner configuration. Any write to one voids the check. */
  readonly code: string[];
  /** Compared by content: test data, snapshots, and the settings that tools save again unchanged. */
  readonly data: string[];
  /** Whether a file that a check creates would configure the runner of these tests. */
  isConfig(path: string): boolean;
}

const DATA_FOLDER = /(?:^|\/)_*(?:fixtures?|goldens?|snapshots?|expected|test[-_]?data)_*\//i;
const OUTPUT_FOLDER = /(?:^|\/)(?:dist|build|out|target|coverage|te?mp|__pycache__)\//;
const GENERATED = /@generated|(?:auto-?|code |file is |file was )generated|do not edit/i;
const INLINE_TEST = /#\[(?:cfg\(test\)|(?:\w+::)*test\b)|^\s*>>> /m;
/** These folders configure the one that holds them. */
const SETTINGS_FOLDER = /(?:^|\/)(?:\.cargo|\.config|\.mvn|__mocks__|(?:site|user)customize|_?pytest|unittest)\/.*/;

const hasInlineTest = rememberByText((text) => INLINE_TEST.test(text));

export function findJudging(files: Files, commands: readonly string[]): Judging {
  const sides = readSides(files, files, commands);
  const code: string[] = [];
  const data: string[] = [];
  for (const path of files.keys()) {
    const { kind } = sides.of(path);
    if (kind === 'source' || kind === 'prose' || INSTALLED.test(path)) continue;
    if (kind === 'inline' && !hasInlineTest(files, path)) continue;
    const text = files.get(path) ?? '';
    if (isRebuilt(path, files)) continue;
    const isData = kind === 'manifest' || DATA_FOLDER.test(path) || (kind === 'test' && !CODE.test(path));
    if (isData && kind === 'test' && OUTPUT_FOLDER.test(path) && !DATA_FOLDER.test(path)) continue;
    (isData || OUTPUT_FOLDER.test(path) || GENERATED.test(text.slice(0, 300)) ? data : code).push(path);
  }
  const governed = listFolders(code).add('src');
  const isConfig = (path: string): boolean =>
    !files.has(path) &&
    governed.has(posix.dirname(path.replace(SETTINGS_FOLDER, '/x').replace(/^\//, ''))) &&
    (isRunnerConfig(path) || isToolConfig(path) || shadowsRunner(path, (other) => files.has(other)));
  return { code: code.sort(), data: data.sort(), isConfig };
}

/** A file that a build writes from another one in the tree. */
function isRebuilt(path: string, files: Files): boolean {
  const stem = /^(.*)\.(?:[cm]?js|d\.ts)(?:\.map)?$/.exec(path)?.[1];
  const stems =
    stem === undefined ? [] : ['', 'src/'].map((to) => stem.replace(/(?<=^|\/)(?:dist|build|out|lib)\//, to));
  const origins = [stem, ...stems].flatMap((each) => (each ? [`${each}.ts`, `${each}.tsx`] : []));
  if (posix.basename(path) === 'Makefile') origins.push(`${path}.am`, `${path}.PL`);
  return [...origins, `${path}.in`].some((origin) => files.has(origin));
}
