// Writes the declarations of the public API, from only the files that tsconfig.types.json lists.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';

/** @returns {void} */
export function buildTypes() {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: ['ignore', 2, 2],
  });
  for (const name of fs.readdirSync('dist/types', { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.d.ts')) continue;
    const file = join('dist/types', name);
    const text = fs.readFileSync(file, 'utf8').replace(/(?<=from |import\()(['"])(.+?)\1/g, (_, _quote, specifier) => {
      const stem = specifier.replace(/\.ts$/, '');
      if (!fs.existsSync(join(dirname(file), `${stem}.d.ts`))) {
        throw new Error(`${file} needs ${specifier}, which is not public. Write a public type instead.`);
      }
      return `'${stem}.js'`;
    });
    fs.writeFileSync(file, text);
  }
}
