/** The files that a manifest covers, as they are now, and how they differ from their pins. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { byCodePoint, sha256 } from '../../core/hash.ts';
import { errorCode, errorMessage } from '../../core/problem.ts';
import { hasErrors, readDocument } from '../documents/document.ts';
import { isMapping } from '../documents/yaml-tree.ts';
import { LEDGER_FILE, OWNERSHIP } from '../ledger/ledger.ts';
import { type InwardReading, leavesRoot, type Pin } from './manifest.ts';
import { hashPolicy } from './policy-hash.ts';

const SURFACES = [
  { folder: 'agents', pattern: /\.md$/, recursive: true },
  { folder: 'config', pattern: /\.ya?ml$/, recursive: true },
  { folder: 'harness/schemas/v1', pattern: /\.json$/, recursive: false },
];
const NOT_THERE = new Set(['ENOENT', 'ENOTDIR']);

/** A file's hash, or why it has none. */
type Input = { readonly sha256: string } | { readonly fault: string };

export interface Inputs {
  readonly files: ReadonlyMap<string, Input>;
  /** Whether the ledger declares any lane. One that does not is the same policy as no ledger. */
  readonly hasLanes: boolean;
  /** Present with two or more agent lanes. */
  readonly laneOrder?: string;
}

export interface Difference {
  readonly change: 'added' | 'changed' | 'removed' | 'unreadable';
  readonly path: string;
  readonly detail?: string;
}

function faultOf(error: unknown): Input | undefined {
  const code = errorCode(error) ?? errorMessage(error);
  return NOT_THERE.has(code) ? undefined : { fault: code };
}

/** Reads in pieces, because a trust bundle may pin a file of any size. */
function hashFile(path: string): Input | undefined {
  let descriptor: number | undefined;
  try {
    if (!fs.statSync(path).isFile()) return { fault: 'not a regular file' };
    descriptor = fs.openSync(path, 'r');
    const hash = createHash('sha256');
    const piece = Buffer.allocUnsafe(1 << 16);
    for (let size = fs.readSync(descriptor, piece); size > 0; size = fs.readSync(descriptor, piece)) {
      hash.update(piece.subarray(0, size));
    }
    return { sha256: hash.digest('hex') };
  } catch (error) {
    return faultOf(error);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** Linked folders are followed, as the loaders follow them. `above` stops a link that leads back up. */
function* walk(
  root: string,
  surface: (typeof SURFACES)[number],
  above: string[],
): Generator<[string, Input | undefined]> {
  const { folder, pattern, recursive } = surface;
  try {
    const real = fs.realpathSync(join(root, folder));
    if (above.includes(real)) return;
    for (const name of fs.readdirSync(real)) {
      const path = `${folder}/${name}`;
      const full = join(root, path);
      const isFolder = fs.existsSync(full) && fs.statSync(full).isDirectory();
      if (!(isFolder ? recursive : pattern.test(name))) continue;
      if (leavesRoot(root, path)) yield [path, { fault: 'a link leads out of the project' }];
      else if (isFolder) yield* walk(root, { ...surface, folder: path }, [...above, real]);
      else yield [path, hashFile(full)];
    }
  } catch (error) {
    yield [folder, faultOf(error)];
  }
}

export function readInputs(root: string): Inputs {
  const files = new Map<string, Input>();
  for (const surface of SURFACES)
    for (const [path, input] of walk(root, surface, [])) if (input) files.set(path, input);
  const { value, raw, bytes, problems } = readDocument(join(root, LEDGER_FILE), OWNERSHIP, { root, optional: true });
  if (!value || !isMapping(raw) || hasErrors(problems)) {
    return { files: files.set(LEDGER_FILE, { fault: 'it does not validate' }), hasLanes: true };
  }
  if (leavesRoot(root, LEDGER_FILE)) files.set(LEDGER_FILE, { fault: 'a link leads out of the project' });
  else if (bytes) files.set(LEDGER_FILE, { sha256: hashPolicy(raw) });
  const { operator = [], collaborative = [], agent = new Map() } = value.lanes ?? {};
  const laneOrder = agent.size > 1 ? sha256(JSON.stringify([...agent.keys()])) : undefined;
  return { files, hasLanes: operator.length + collaborative.length + agent.size > 0, laneOrder };
}

function comparePin({ path, sha256: pinned }: Pin, input: Input | undefined): Difference[] {
  if (!input) return [{ change: 'removed', path }];
  if ('fault' in input) return [{ change: 'unreadable', path, detail: input.fault }];
  return input.sha256 === pinned ? [] : [{ change: 'changed', path }];
}

export function compareBundle(root: string, pins: readonly Pin[]): Difference[] {
  return pins.flatMap((pin) => comparePin(pin, hashFile(join(root, pin.path))));
}

/** Every way in which `pin` would write other entries than these. */
export function compareInputs(
  root: string,
  inputs: Inputs,
  pinned: Pick<InwardReading, 'pins' | 'laneOrder'>,
): Difference[] {
  const { pins = [], laneOrder } = pinned;
  const listed = new Set(pins.map(({ path }) => path));
  const differences = pins.flatMap((pin): Difference[] => {
    const input = inputs.files.get(pin.path);
    if (input || !fs.existsSync(join(root, pin.path))) return comparePin(pin, input);
    return [{ change: 'removed', path: pin.path, detail: 'not a file that this manifest covers' }];
  });
  for (const [path, input] of inputs.files) {
    if (listed.has(path)) continue;
    differences.push(
      'fault' in input ? { change: 'unreadable', path, detail: input.fault } : { change: 'added', path },
    );
  }
  const reordered = laneOrder !== undefined && inputs.laneOrder !== undefined && laneOrder !== inputs.laneOrder;
  if (reordered && !differences.some(({ path }) => path === LEDGER_FILE)) {
    differences.push({ change: 'changed', path: LEDGER_FILE, detail: 'the order of the agent lanes' });
  }
  return differences.sort((a, b) => byCodePoint(a.path, b.path));
}

export function describeDifference({ change, path, detail }: Difference): string {
  return `${change}: ${path}${detail ? ` (${detail})` : ''}`;
}
