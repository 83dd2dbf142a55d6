/** Tells tests, helpers and fixtures from the product: by name, and where the name is doubtful, by who imports it. */
import { posix } from 'node:path';
import { hasTestName } from './files.ts';
import { CODE, DOUBTFUL, isNamed } from './named.ts';
import { findOwners, followProduct } from './owners.ts';
import { findTestData } from './test-data.ts';
import { type Files, rememberByText } from './texts.ts';

const RUST_TEST_MODULE = /#\[cfg\(test\)\]\s*(?:pub\S*\s+)?mod\s+(\w+)\s*;/g;

const nameRustTestModules = rememberByText((text) => Array.from(text.matchAll(RUST_TEST_MODULE), ([, name]) => name));

/** Only the base is asked, so the work cannot move a file to the other side. */
export function findTests(base: Files): (path: string) => boolean {
  const ownerOf = findOwners(base);
  const rust = [...base.keys()].filter((path) => path.endsWith('.rs'));
  const rustModules = new Set(rust.flatMap((path) => listRustTestModules(base, path)));
  const imported = followProduct(base);
  const productFolders = new Set([...imported].filter((path) => !hasTestName(path)).map(posix.dirname));
  const answers = findTestData(base);
  return (path) => {
    if (rustModules.has(path) || answers.has(path)) return true;
    if (imported.has(path)) return false;
    const isNewModule = !base.has(path) && CODE.test(path) && !hasTestName(path);
    if (isNewModule && productFolders.has(posix.dirname(path))) return false;
    if (/(?:^|\/)src\/main\/(?:java|kotlin|scala|resources)\//.test(path)) return false;
    const [unit = '', parent = '', name] = DOUBTFUL.exec(path) ?? [];
    if (name === undefined) return isNamed(path);
    const isUsualPlace = /^$|(?:^|\/)src\/$/.test(parent) && isNamed(path);
    const isNamedElsewhere = isNamed(`${parent}x`) || isNamed(`x/${path.slice(unit.length)}`);
    if (isUsualPlace || isNamedElsewhere || hasTestName(path)) return isNamed(path);
    const owner = ownerOf(parent, name);
    return owner === 'nobody' ? isNamed(path) : owner === 'tests';
  };
}

function listRustTestModules(base: Files, path: string): string[] {
  const folder = path.replace(/(?:^|\/)(?:lib|main|mod)\.rs$|\.rs$/, '');
  return nameRustTestModules(base, path).flatMap((name) =>
    [`${name}.rs`, `${name}/mod.rs`].map((file) => posix.join(folder, file)),
  );
}
