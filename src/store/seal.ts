/** The head of a run's chain, kept beside the log: a chain alone cannot show that its end was cut or edited. */
import fs from 'node:fs';

export interface Head {
  readonly seq: number;
  readonly sha256: string;
}

export interface Seal extends Head {
  /** The writer finished, so nothing may follow. While it is open the log can be one append ahead. */
  readonly closed: boolean;
}

export const GENESIS: Head = { seq: 0, sha256: 'genesis' };

/** Every seal has one length, well within a disk sector, so overwriting it in place is atomic. */
export function encodeSeal({ seq, sha256, closed }: Seal): string {
  return `${JSON.stringify({ seq, sha256, closed }).padEnd(127)}\n`;
}

export function readSeal(file: string): Seal | 'missing' | 'damaged' {
  if (!fs.existsSync(file)) return 'missing';
  const text = fs.readFileSync(file, 'utf8');
  try {
    const { seq, sha256, closed } = JSON.parse(text);
    const whole = Number.isSafeInteger(seq) && seq >= 0 && typeof sha256 === 'string' && typeof closed === 'boolean';
    return whole ? { seq, sha256, closed } : 'damaged';
  } catch {
    return 'damaged';
  }
}
