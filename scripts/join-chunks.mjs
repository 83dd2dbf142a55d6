// esbuild makes a chunk for each set of lazy imports that share a module, and Node pays for every file that it loads.
// A module that imports one of a group is made to import all of it, so that the group comes out as one chunk.

import fs from 'node:fs';
import { relative, resolve } from 'node:path';

/** @typedef {import('esbuild').Metafile['inputs']} Inputs */

/**
 * @param {Inputs} inputs of a build without this plugin
 * @returns {import('esbuild').Plugin}
 */
export function joinChunks(inputs) {
  const groups = listGroups(inputs);
  const importGroups = (/** @type {(group: string[]) => boolean} */ isUsed) =>
    writeImports(groups.flatMap((group, at) => (isUsed(group) ? [`group:${at}`] : [])));
  return {
    name: 'join-chunks',
    setup(build) {
      build.onResolve({ filter: /^group:/ }, ({ path }) => ({ path: path.replace('group:', ''), namespace: 'group' }));
      build.onLoad({ filter: /^/, namespace: 'group' }, ({ path }) => ({
        contents: writeImports((groups[Number(path)] ?? []).map((file) => resolve(file))),
      }));
      // Or a package that says it has no side effects would be dropped from its group.
      build.onResolve({ filter: /^\//, namespace: 'group' }, ({ path }) => ({ path, sideEffects: true }));
      // A lazy import of one member would split its group, so it gets a door that loads them all.
      build.onResolve({ filter: /^\..*\.ts$/ }, ({ path, kind, resolveDir }) => {
        const file = relative('.', resolve(resolveDir, path));
        return kind === 'dynamic-import' && groups.flat().includes(file)
          ? { path: file, namespace: 'door' }
          : undefined;
      });
      build.onLoad({ filter: /^/, namespace: 'door' }, ({ path }) => ({
        contents: `export * from ${JSON.stringify(resolve(path))};\n${importGroups((group) => group.includes(path))}`,
        resolveDir: '.',
      }));
      build.onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) => {
        const file = relative('.', path);
        const imported = listImports(inputs, file);
        const used = importGroups((group) => !group.includes(file) && imported.some((each) => group.includes(each)));
        return { contents: `${fs.readFileSync(path, 'utf8')}\n${used}`, loader: 'ts' };
      });
    },
  };
}

/**
 * A group imports only from those before it, so joining one makes no cycle.
 * @param {Inputs} inputs
 * @returns {string[][]}
 */
function listGroups(inputs) {
  const [, ...first] = listLoaded(inputs, 'src/cli/main.ts');
  const isTerminal = (/** @type {string} */ file) => /^src\/cli\/|\/commander\//.test(file);
  const validate = listLoaded(inputs, 'src/app/project/validate.ts');
  const documents = listLoaded(inputs, 'src/app/project/ownership.ts');
  const view = listLoaded(inputs, 'src/reports/runs.ts').filter((file) => !first.includes(file));
  return [
    // The library loads these too, and must not get the command line with them.
    first.filter((file) => !isTerminal(file)),
    first.filter(isTerminal),
    view.filter((file) => !validate.includes(file)),
    // Lighter commands read one document or scan for secrets, and need none of a project's schemas.
    validate.filter(
      (file) => !file.startsWith('src/policy/secrets/') && ![first, view, documents].flat().includes(file),
    ),
  ];
}

/**
 * @param {Inputs} inputs
 * @param {string} start
 * @returns {string[]} the module, and all that is loaded with it
 */
function listLoaded(inputs, start) {
  if (!inputs[start]) throw new Error(`${start} is not in the build.`);
  const loaded = new Set([start]);
  for (const file of loaded) for (const each of listImports(inputs, file)) loaded.add(each);
  return [...loaded];
}

/**
 * @param {Inputs} inputs
 * @param {string} file
 * @returns {string[]}
 */
function listImports(inputs, file) {
  const imports = inputs[file]?.imports ?? [];
  return imports.filter(({ kind, external }) => kind === 'import-statement' && !external).map(({ path }) => path);
}

/**
 * @param {string[]} paths
 * @returns {string}
 */
function writeImports(paths) {
  return paths.map((path) => `import ${JSON.stringify(path)};\n`).join('');
}
