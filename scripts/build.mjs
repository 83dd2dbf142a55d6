// Bundles the command line and the library into dist/.

import { hash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildTypes } from './build-types.mjs';
import { buildWeb } from './build-web.mjs';
import { joinChunks } from './join-chunks.mjs';

/** Libraries that most runs load, which is faster from the bundle. Every other dependency stays in node_modules. */
const BUNDLED = [
  'openai',
  '@modelcontextprotocol/sdk',
  'ibantools',
  'libphonenumber-js',
  'stdnum',
  'undici',
  'ignore',
  'p-limit',
  'smol-toml',
  '@clack/prompts',
  'commander',
  'diff',
  'fastest-levenshtein',
  'shlex',
  'yaml',
  'zod',
];

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

fs.rmSync('dist', { recursive: true, force: true });
/** @satisfies {import('esbuild').BuildOptions} */
const options = {
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', testing: 'src/testing.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  // Less to read at each start. Names and short lines stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 160,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  metafile: true,
};
const survey = await build({ ...options, write: false }).catch((error) => {
  // esbuild has already printed the errors that it lists.
  if (!error.errors?.length) throw error;
  process.exit(1);
});
const { metafile } = await build({ ...options, plugins: [joinChunks(survey.metafile.inputs)] });

supplyRequire(Object.keys(metafile.outputs));
await buildWeb();
await buildHooks();
await bundleWorkflow();
buildTypes();

const cli = fs.readFileSync('dist/cli.js', 'utf8');
if (!cli.startsWith('#!')) fs.writeFileSync('dist/cli.js', `#!/usr/bin/env node\n${cli}`);
fs.chmodSync('dist/cli.js', 0o755);

const bundledFolders = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
fs.writeFileSync('dist/THIRD-PARTY-NOTICES.txt', [...new Set(bundledFolders)].sort().map(readNotice).join('\n\n'));

/**
 * @param {string} folder of a bundled package
 * @returns {string}
 */
function readNotice(folder) {
  const { name, version } = JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8'));
  const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (licence === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  return `== ${name} ${version} ==\n\n${fs.readFileSync(join(folder, licence), 'utf8').trim()}\n`;
}

/**
 * Bundled CommonJS calls require() for Node's own modules, and an ES module has none. Only the chunk with esbuild's
 * stand-in for it gets one, since making it in each would slow every start.
 * @param {string[]} chunks
 */
function supplyRequire(chunks) {
  const prelude =
    "import { createRequire as createBundleRequire } from 'node:module';\nconst require = createBundleRequire(import.meta.url);\n";
  for (const chunk of chunks) {
    const code = fs.readFileSync(chunk, 'utf8');
    if (/\btypeof require\b/.test(code)) fs.writeFileSync(chunk, prelude + code);
  }
}

/** What is loaded into a project's test runners, inside the sandbox. */
async function buildHooks() {
  const from = 'src/toolchains/hooks';
  const options = /** @type {const} */ ({ outdir: 'dist/hooks', bundle: true, platform: 'node', target: 'node16' });
  await build({
    ...options,
    entryPoints: ['preload', 'wrap', 'bun'].map((name) => `${from}/${name}.ts`),
    outExtension: { '.js': '.cjs' },
  });
  await build({
    ...options,
    entryPoints: [`${from}/vitest-loader.ts`],
    format: 'esm',
    outExtension: { '.js': '.mjs' },
  });
  for (const file of ['attach.sh', 'shim.sh']) fs.copyFileSync(`${from}/${file}`, `dist/hooks/${file}`);
  fs.cpSync(`${from}/sitecustomize.py`, 'dist/hooks/python/sitecustomize.py');
}

/** Temporal's bundler takes seconds, so its output is kept until the workflow's sources or the SDK change. */
async function bundleWorkflow() {
  const sources = [
    'src/cluster/temporal/workflow.ts',
    'src/graph/scheduler.ts',
    'node_modules/@temporalio/worker/package.json',
  ];
  const key = hash('sha256', sources.map((file) => fs.readFileSync(file, 'utf8')).join('\0'));
  const cached = join('node_modules', '.cache', 'harnessie', `${key}.js`);
  if (!fs.existsSync(cached)) {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const { code } = await bundleWorkflowCode({
      workflowsPath: resolve('src/cluster/temporal/workflow.ts'),
      logger: new DefaultLogger('WARN'),
    });
    fs.mkdirSync(dirname(cached), { recursive: true });
    fs.writeFileSync(`${cached}.${process.pid}`, code);
    fs.renameSync(`${cached}.${process.pid}`, cached);
  }
  fs.copyFileSync(cached, 'dist/temporal-workflow.js');
}
