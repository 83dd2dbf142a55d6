// Bundles the viewer's page into dist/web/.
import fs from 'node:fs';
import { build } from 'esbuild';

/** @returns {Promise<void>} */
export async function buildWeb() {
  await build({
    entryPoints: ['src/web/client/main.tsx', 'src/web/client/style.css'],
    outdir: 'dist/web',
    bundle: true,
    minify: true,
    tsconfig: 'src/web/client/tsconfig.json',
    target: 'es2023',
    // Every HTML report holds a copy of Preact, so its licence travels in the script.
    banner: { js: `/*! Preact\n${fs.readFileSync('node_modules/preact/LICENSE', 'utf8').replaceAll('\r', '')}*/` },
  });
}
