import fs from 'node:fs';
import { resolve, sep } from 'node:path';
import { sha256 } from '../core/hash.ts';

const MAX_PROOF_BYTES = 16 << 20;

/** A proof's text, or why it cannot be shown. It must match the log's hash of it, where the log has one. */
export function readProof(folder: string, proof: string, hash: string | undefined): string {
  const file = resolve(folder, proof);
  const isInside = fs.existsSync(file) && fs.realpathSync(file).startsWith(fs.realpathSync(folder) + sep);
  const stat = isInside ? fs.lstatSync(file) : undefined;
  if (!stat?.isFile()) return `${proof} is missing.`;
  if (stat.size > MAX_PROOF_BYTES) return `${proof} is too large to show here.`;
  const bytes = fs.readFileSync(file);
  if (hash === undefined)
    return `${bytes.toString().trimEnd()}\n\n(${proof} as it is now. The log holds no hash of it.)`;
  return sha256(bytes) === hash ? bytes.toString() : `${proof} was changed after it was recorded, so it is not shown.`;
}
