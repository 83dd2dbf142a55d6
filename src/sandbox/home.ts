/** The command's own home folder, which holds only what the loans put there. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Toolchains } from './toolchains.ts';

export function furnishHome({ homeFiles, homeLinks }: Pick<Toolchains, 'homeFiles' | 'homeLinks'>, home: string): void {
  const prepare = (name: string): string => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    return join(home, name);
  };
  for (const [name, text] of Object.entries(homeFiles)) writeFileSync(prepare(name), text);
  for (const [name, target] of Object.entries(homeLinks)) symlinkSync(target, prepare(name));
}

/** The loans' variables for a command whose home is at `home`. */
export function placeVariables({ variables }: Toolchains, home: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [name, value.startsWith('~/') ? home + value.slice(1) : value]),
  );
}
