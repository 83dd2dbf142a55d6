/** OWNERSHIP.yaml while it is in use. The operator may edit it at any moment, and their text always survives. */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { OperatorError } from '../../core/problem.ts';
import type { Ledger } from '../../core/project.ts';
import { replaceFile } from '../../core/replace-file.ts';
import { canClaim } from '../../policy/authority/ownership.ts';
import { followLinks, isAbsent, readSource } from '../documents/source-file.ts';
import { DEFAULT_LEDGER, LEDGER_FILE, loadLedger, parseLedger } from './ledger.ts';
import { fillSlot, findSlot, removeClaim, type Slot } from './text.ts';

export interface LedgerFile {
  /** The ledger as it is now. While a file that had content is empty or missing, its last content holds. */
  current(): Ledger;
  /** Records each path for its agent, unless it is claimed already or `canClaim` refuses its name. */
  claim(claims: ReadonlyMap<string, string>): void;
  /** The text that `claim` would leave. */
  textWith(claims: ReadonlyMap<string, string>): string;
  /** Drops a claim, and gives the agent that held it. */
  release(path: string): string | undefined;
}

/** What only the operator's answers may do. */
interface MovableClaims {
  /** Gives a path to an agent in one write, and gives the agent that held it. */
  move(path: string, agent: string): string | undefined;
  /** The text that `move` would leave. */
  textAfterMove(path: string, agent: string): string;
}

interface Version {
  readonly text: string;
  readonly ledger: Ledger;
  /** Known once a claim was written into this text. */
  readonly slot?: Slot;
}

interface Tracked {
  readonly root: string;
  readonly path: string;
  version: Version;
  /** The metadata of the file that `version` was read from, when a later edit is sure to change it. */
  stamp?: string;
}

const PAUSE_MS = 20;
/** How many pauses an editor gets to finish saving: a half-written file, and an empty or missing one. */
const INVALID_PAUSES = 10;
const BLANK_PAUSES = 100;
const MAX_WRITES = 20;
/** A larger file could not be read again. */
const MAX_MIB = 16;
/** Two edits within one tick of the file system's clock can leave the same metadata. */
const TICK_MS = 20;

export function openLedgerFile(root: string): LedgerFile & MovableClaims {
  const file: Tracked = { root, path: join(root, LEDGER_FILE), version: { text: '', ledger: DEFAULT_LEDGER } };
  refresh(file);
  return {
    current: () => {
      refresh(file);
      return file.version.ledger;
    },
    claim: (claims) => {
      if (claims.size > 0) update(file, (version) => addClaims(version, claims));
    },
    textWith: (claims) => {
      refresh(file);
      return addClaims(file.version, claims).text;
    },
    release: (path) => {
      const key = path.normalize('NFC');
      return update(file, (version) => dropClaim(version, key)).ledger.claims.get(key);
    },
    move: (path, agent) =>
      update(file, (version) => moveClaim(version, path, agent)).ledger.claims.get(path.normalize('NFC')),
    textAfterMove: (path, agent) => {
      refresh(file);
      return moveClaim(file.version, path, agent).text;
    },
  };
}

function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
}

/** With its BOM and line ends. An absent file is empty, and one that cannot be read gives nothing. */
function readText(path: string): string | undefined {
  const source = readSource(path, LEDGER_FILE);
  if ('bytes' in source) return source.bytes.toString();
  return isAbsent(path) ? '' : undefined;
}

/** False when the file has lost its content, as it does for an instant while an editor saves it. */
function refresh(file: Tracked): boolean {
  for (let pauses = 0; ; pauses++) {
    const stats = fs.statSync(file.path, { throwIfNoEntry: false });
    const stamp = stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : 'absent';
    if (stamp === file.stamp) return true;
    const age = Date.now() - (stats?.ctimeMs ?? 0);
    const text = readText(file.path);
    if ((!stats || text === '') && file.version.text !== '') return false;
    const isBeingSaved = text === '' && age < INVALID_PAUSES * PAUSE_MS && pauses < INVALID_PAUSES;
    const ledger = text === file.version.text ? file.version.ledger : text && parseLedger(text);
    if (text !== undefined && ledger && !isBeingSaved) {
      if (text !== file.version.text) file.version = { text, ledger };
      file.stamp = age > TICK_MS ? stamp : undefined;
      return true;
    }
    if (pauses >= INVALID_PAUSES) {
      const { problems } = loadLedger(file.root);
      const message = `${LEDGER_FILE} is invalid, so it cannot say who may write what.`;
      throw new OperatorError('ownership.invalid', message, { problems });
    }
    pause();
  }
}

/** Applies a change to the newest text, and gives the version that it was applied to. */
function update(file: Tracked, change: (version: Version) => Version): Version {
  for (let writes = 0; writes < MAX_WRITES; writes++) {
    for (let pauses = 0; !refresh(file); pauses++) {
      const message = `${LEDGER_FILE} was emptied or removed while in use. Put it back, or go on without its lanes.`;
      if (pauses === BLANK_PAUSES) throw new OperatorError('ownership.vanished', message);
      pause();
    }
    const before = file.version;
    const after = change(before);
    if (after === before) return before;
    if (Buffer.byteLength(after.text) > MAX_MIB * 1024 * 1024) {
      const message = `These claims would take ${LEDGER_FILE} over ${MAX_MIB} MiB. Put generated files in a collaborative lane.`;
      throw new OperatorError('ownership.too_large', message);
    }
    file.stamp = undefined;
    if (!swap(file.path, before.text, after.text)) continue;
    file.version = after;
    return before;
  }
  throw new OperatorError('ownership.busy', `${LEDGER_FILE} keeps changing. Stop whatever else is writing it.`);
}

/** The new text is flushed under another name first, so that nothing slow lies between the last look and the rename. */
function swap(path: string, expected: string, text: string): boolean {
  const target = followLinks(path);
  const staged = join(dirname(target), `.harnessie-${randomBytes(6).toString('hex')}.tmp`);
  replaceFile(staged, text, fs.statSync(target, { throwIfNoEntry: false })?.mode);
  try {
    if (followLinks(path) !== target || readText(path) !== expected) return false;
    fs.renameSync(staged, target);
    return true;
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

function addClaims(version: Version, wanted: ReadonlyMap<string, string>): Version {
  const added = new Map<string, string>();
  for (const [path, agent] of wanted) {
    const key = path.normalize('NFC');
    if (canClaim(key) && !version.ledger.claims.has(key) && !added.has(key)) added.set(key, agent);
  }
  if (added.size === 0) return version;
  const claims = new Map(version.ledger.claims);
  for (const [path, agent] of added) claims.set(path, agent);
  const next = { ...fillSlot(version.slot ?? findSlot(version.text), added), ledger: { ...version.ledger, claims } };
  return version.slot ? next : readBack(next);
}

function dropClaim(version: Version, path: string): Version {
  const claims = new Map(version.ledger.claims);
  if (!claims.delete(path)) return version;
  return readBack({ text: removeClaim(version.text, path), ledger: { ...version.ledger, claims } });
}

function moveClaim(version: Version, path: string, agent: string): Version {
  return addClaims(dropClaim(version, path.normalize('NFC')), new Map([[path, agent]]));
}

/** A splice is written only if the text then means exactly what was intended. */
function readBack(version: Version): Version {
  if (isDeepStrictEqual(parseLedger(version.text), version.ledger)) return version;
  const message = `The claims in ${LEDGER_FILE} cannot be edited in place. Write \`files\` as a plain mapping, without aliases or merges.`;
  throw new OperatorError('ownership.not_editable', message);
}
