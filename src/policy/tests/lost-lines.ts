/** Whether a change to tests only added to them. */
import { posix } from 'node:path';

export interface TextChange {
  readonly path: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

/** The files that lost a line which no file of their type gained. Spacing at either end and a last comma do not count. */
export function findLostLines(changes: readonly TextChange[]): Set<string> {
  const balances = changes.map(({ path, before, after }) => {
    const balance = new Map<string, number>();
    for (const line of listLines(path, before)) add(balance, line, -1);
    for (const line of listLines(path, after)) add(balance, line, 1);
    return { path, lines: [...balance] };
  });
  const total = new Map<string, number>();
  for (const { lines } of balances) for (const [line, count] of lines) add(total, line, count);
  const isLost = ([line, count]: [string, number]): boolean => count < 0 && (total.get(line) ?? 0) < 0;
  return new Set(balances.filter(({ lines }) => lines.some(isLost)).map(({ path }) => path));
}

function listLines(path: string, text = ''): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim().replace(/,$/, ''));
  return lines.filter((line) => line !== '').map((line) => `${posix.extname(path)} ${line}`);
}

function add(counts: Map<string, number>, key: string, amount: number): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}
