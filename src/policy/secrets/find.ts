import { SECRET_FORMATS } from './formats.ts';
import { listSpellings } from './prints.ts';
import { findPrivateKeys } from './private-keys.ts';
import { findUrlPasswords, URL_PASSWORD } from './urls.ts';

export const REDACTION = '[REDACTED-SECRET]';
export const CONFIGURED_KEY = 'configured_key';

type Secret = { start: number; end: number; kind: string };

const PREFIX = new RegExp([...new Set(SECRET_FORMATS.map(({ prefix }) => prefix))].join('|'), 'g');
const TOKEN = new RegExp(SECRET_FORMATS.map(({ prefix, tail }) => `(${prefix}${tail})`).join('|'), 'y');
/** A string escape, a percent escape or a terminal colour ends in a letter or digit, yet a word starts after it. */
const WORD_START = /(?<![A-Za-z0-9])|(?<=\\[bfnrtv0]|\\u[\da-fA-F]{4}|(?:\\x|%|%25)[\da-fA-F]{2}|\[[\d;]{0,20}[mK])/y;
const INSIDE_BASE64 = /(?<=[A-Za-z0-9+/]{16}[+/])[A-Za-z0-9+/]{20}[A-Za-z0-9][A-Za-z0-9+/]{24}/y;
const AWS_SECRET =
  /secret(?:[_ -]?access[_ -]?key|(?<=aws[_.-]?secret)(?:[_-]?key)?)[\s\\"'`:=>,]{1,40}([a-z0-9+/]{40})(?![a-z0-9+/])/gi;
const DOCUMENTATION_DUMMY = /EXAMPLE(?:KEY)?$|^[^xX]{0,16}[xX][xX_-]{15,200}$/;

function matchesAt(sticky: RegExp, text: string, index: number): RegExpExecArray | null {
  sticky.lastIndex = index;
  return sticky.exec(text);
}

function findTokens(text: string): Secret[] {
  const found: Secret[] = [];
  PREFIX.lastIndex = 0;
  for (let prefix = PREFIX.exec(text); prefix; prefix = PREFIX.exec(text)) {
    const start = prefix.index;
    if (!matchesAt(WORD_START, text, start) || matchesAt(INSIDE_BASE64, text, start)) continue;
    const token = matchesAt(TOKEN, text, start);
    const format = token && SECRET_FORMATS[token.indexOf(token[0], 1) - 1];
    if (!token || !format) continue;
    const end = start + token[0].length;
    PREFIX.lastIndex = end;
    if (!DOCUMENTATION_DUMMY.test(token[0])) found.push({ start, end, kind: format.kind });
  }
  return found;
}

/** An AWS secret key has no prefix, so only the name it is assigned to gives it away. */
function findAwsSecrets(text: string): Secret[] {
  const found: Secret[] = [];
  for (let match = AWS_SECRET.exec(text); match; match = AWS_SECRET.exec(text)) {
    const value = match[1] ?? '';
    const end = AWS_SECRET.lastIndex;
    if (!DOCUMENTATION_DUMMY.test(value)) found.push({ start: end - value.length, end, kind: 'aws_secret_key' });
  }
  return found;
}

function findKnown(text: string, forms: readonly string[]): Secret[] {
  const found: Secret[] = [];
  for (const form of forms) {
    for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
      found.push({ start, end: start + form.length, kind: CONFIGURED_KEY });
    }
  }
  return found;
}

/**
 * Finds credentials, sorted by position. `known` holds the values of the configured key variables, and
 * `passwords` those that are secret however short. Finds that overlap become
 * one span, under the kind of the first, so that redacting it leaves no part of either.
 */
export function findSecrets(text: string, known: readonly string[], passwords: readonly string[] = []): Secret[] {
  const found = [
    ...findKnown(text, [...known.flatMap(listSpellings), ...passwords]),
    ...findTokens(text),
    ...findAwsSecrets(text),
    ...findPrivateKeys(text).map((span) => ({ ...span, kind: 'private_key' })),
    ...findUrlPasswords(text).map(({ start, end }) => ({ start, end, kind: URL_PASSWORD })),
  ];
  const merged: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else merged.push(secret);
  }
  return merged;
}
