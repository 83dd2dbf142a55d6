import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Hands text to code that reads a file. Only its owner can read it, and only while `use` lasts. */
export async function withTemporaryFile<T>(
  name: string,
  text: string,
  use: (path: string) => T | Promise<T>,
): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-input-'));
  try {
    fs.writeFileSync(join(folder, name), text);
    return await use(join(folder, name));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
