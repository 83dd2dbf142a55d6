import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sha256 } from '../core/hash.ts';
import { openResultsFile } from './results-file.ts';

test('a result that a full disk cut short does not spoil the next one', async () => {
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-results-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const results = await openResultsFile(folder);
  const add = (json: string) => results.add(sha256(json), json);
  add('"first"');
  const full = vi.spyOn(fs, 'appendFileSync').mockImplementationOnce((_, text) => {
    fs.writeSync(results.descriptor, String(text).slice(0, 30));
    throw new Error('ENOSPC');
  });
  expect(() => add('"lost"')).toThrow('ENOSPC');
  full.mockRestore();
  add('"next"');
  for (const file of [results, await openResultsFile(folder)]) {
    expect([file.read(sha256('"first"')), file.read(sha256('"next"'))]).toEqual(['"first"', '"next"']);
    fs.closeSync(file.descriptor);
  }
});
