/** Reads the operator's settings files, of which a command gets only the parts that hold no login. */
import { dirname } from 'node:path';
import { parse } from 'smol-toml';
import { holdsSecret } from '../policy/secrets/carry.ts';
import { readText } from './suite.ts';

export type Table = Record<string, unknown>;

/** One that is missing or closed to us reads as empty. */
export function readSettings(folder: string, name: string): string {
  try {
    return readText(folder, name);
  } catch {
    return '';
  }
}

export function readToml(folder: string, name: string): Table {
  try {
    return parse(readSettings(folder, name));
  } catch {
    return {};
  }
}

/** The `NAME=VALUE` lines of a file. */
export function readAssignments(folder: string, name: string): Record<string, string> {
  const lines = readSettings(folder, name).matchAll(/^[ \t]*([\w.-]+)[ \t]*=[ \t]*(.*?)[ \t\r]*$/gm);
  return Object.fromEntries([...lines].map(([, key, value]) => [key, value]));
}

export function pick<T>(table: Readonly<Record<string, T>>, names: RegExp): Record<string, T> {
  return Object.fromEntries(Object.entries(table).filter(([name]) => names.test(name)));
}

export function dropLogins(text: string): string {
  return text.replace(/(:\/\/)[^\s/"'<>]*@/g, '$1');
}

export function dropSecrets(values: Readonly<Record<string, string | undefined>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value && !holdsSecret('', `${name}=${value}`) ? [[name, dropLogins(value)]] : [],
    ),
  );
}

/** From the root down to `folder` itself. */
export function listFoldersDownTo(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [...listFoldersDownTo(dirname(folder)), folder];
}
