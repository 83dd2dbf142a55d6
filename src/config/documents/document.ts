/** One YAML document, read against its schema, with problems that point at a line and column. */
import { LineCounter } from 'yaml';
import type * as z from 'zod';
import type { Problem } from '../../core/problem.ts';
import { checkSchema } from './schema-issues.ts';
import { displayPath, isAbsent, readSource } from './source-file.ts';
import { quote } from './suggest.ts';
import { findLayoutSlip } from './typing-slips.ts';
import { type Path, type Placed, parseTree } from './yaml-tree.ts';

export interface DocumentKind<T> {
  readonly schema: z.ZodType<T>;
  /** Whether a value at this path is a guard, so that losing it to a duplicate key is an error. */
  readonly isGuard?: (path: Path) => boolean;
}

/** Adds a problem at a path of a document. A path that was not written points at its nearest parent. */
export interface Reporter {
  error(path: Path, code: string, message: string): void;
  warn(path: Path, code: string, message: string): void;
}

export interface Document<T> extends Reporter {
  /** The name that its problems carry. */
  readonly file: string;
  /** Absent unless the document fits its schema. */
  readonly value?: T;
  /** As written, without defaults. Absent when the file could not be read as YAML. */
  readonly raw?: unknown;
  /** Absent when there is no file. */
  readonly bytes?: Buffer;
  /** Those found while reading, then those added through `error` and `warn`. */
  readonly problems: Problem[];
}

interface ReadOptions {
  /** Problems name the file relative to this folder. */
  readonly root?: string;
  /** An absent file then equals an empty one. */
  readonly optional?: boolean;
}

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some((problem) => problem.severity === 'error');
}

function formatPath(path: Path): string {
  const steps = path.map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[\w-]{1,80}$/.test(key) ? `.${key}` : `[${quote(key)}]`;
  });
  return `$${steps.join('')}`;
}

/** A single value is found at itself, and a list or mapping at its key. */
function findOffset(root: Placed, path: Path, atKey: boolean): number {
  let node = root;
  for (const key of path) {
    const child = node.children?.get(key);
    if (!child) break;
    node = child;
  }
  return atKey || node.children || node.value === null ? (node.keyOffset ?? node.offset) : node.offset;
}

function countLines(text: string): LineCounter {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  return lines;
}

/** Never throws for anything that is in the file, or for a file that is not there. */
export function readDocument<T>(path: string, kind: DocumentKind<T>, options: ReadOptions = {}): Document<T> {
  const file = displayPath(path, options.root);
  const source = options.optional && isAbsent(path) ? { text: '', bytes: undefined } : readSource(path, file);
  const text = 'text' in source ? source.text : '';
  const { root, duplicates, faults, slips } = parseTree(text);
  const lines = countLines(text);
  const problems: Problem[] = [];
  const add = (severity: Problem['severity'], offset: number, at: Path, code: string, message: string): void => {
    const { line, col } = lines.linePos(offset);
    problems.push({ severity, file, line, column: col, path: formatPath(at), code, message });
  };
  const document: Document<T> = {
    file,
    problems,
    error: (at, code, message) => add('error', findOffset(root, at, false), at, code, message),
    warn: (at, code, message) => add('warning', findOffset(root, at, false), at, code, message),
  };
  if ('problem' in source) {
    problems.push(source.problem);
    return document;
  }
  for (const { offset, code, message } of faults) add('error', offset, [], code, message);
  const addLikelyCause = (): void => {
    const slip = findLayoutSlip(text);
    if (slip) add('warning', slip.offset, [], 'document.stray_character', slip.message);
  };
  if (faults.length > 0) {
    addLikelyCause();
    return { ...document, bytes: source.bytes };
  }

  for (const { path: at, offset, message, isWord } of slips) {
    add(isWord && kind.isGuard?.(at) ? 'error' : 'warning', offset, at, 'document.stray_character', message);
  }
  for (const { path: at, offset, firstOffset, differs } of duplicates) {
    const lost = `${quote(String(at.at(-1)))} is also set on line ${lines.linePos(firstOffset).line}`;
    const severity = differs && kind.isGuard?.(at) ? 'error' : 'warning';
    add(severity, offset, at, 'document.duplicate_key', `${lost}, and that value is lost. Keep one of the two.`);
  }
  const raw = root.value ?? {};
  const { value, issues } = checkSchema(kind.schema, raw);
  for (const { path: at, keyword, message, unknownKey } of issues) {
    add('error', findOffset(root, at, unknownKey !== undefined), at, `schema.${keyword}`, message);
  }
  if (issues.length > 0) addLikelyCause();
  return { ...document, value, raw, bytes: source.bytes };
}
