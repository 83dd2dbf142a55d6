import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';

/** Matches the name of a temporary file that a kill left behind. */
export const TEMPORARY_NAME = /^\.harnessie-[0-9a-f]{12}\.tmp$/;

/** Replaces a file in one step, so that a kill leaves the old content or the new. Its mode is kept unless given. */
export function replaceFile(path: string, data: string | Uint8Array, mode?: number): void {
  const folder = dirname(path);
  const temporary = join(folder, `.harnessie-${randomBytes(6).toString('hex')}.tmp`);
  const wanted = mode ?? fs.statSync(path, { throwIfNoEntry: false })?.mode;
  fs.mkdirSync(folder, { recursive: true });
  try {
    fs.writeFileSync(temporary, data, { flag: 'wx', flush: true, mode: wanted });
    if (wanted !== undefined) fs.chmodSync(temporary, wanted & 0o7777);
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}
