/** The kinds that mix letters and digits: IBANs and national ids. */
import { countrySpecs, ValidationErrorsIBAN, validateIBAN } from 'ibantools';
import { validate as validateDni } from 'stdnum/lib/cjs/es/dni.js';
import { validate as validateNie } from 'stdnum/lib/cjs/es/nie.js';
import { afterKeyword, type PiiCandidate, readAfter, readBefore } from './context.ts';
import type { PiiKind, PiiSpan } from './kinds.ts';

const IBAN = /\d\d(?<=(?<![a-z\d])[a-z]{2}\d\d)(?=(?:[ -]?[a-z\d]){11})/gi;
const afterIbanWord = afterKeyword('iban', 3);

export function findIbans(text: string): PiiSpan[] {
  const spans: PiiSpan[] = [];
  for (const { index } of text.matchAll(IBAN)) {
    const start = index - 2;
    const spec = countrySpecs[text.slice(start, index).toUpperCase()];
    if (!spec?.chars) continue;
    const value = readIban(text, start, spec.chars);
    const end = start + value.length;
    const compact = value.replace(/[ -]/g, '').toUpperCase();
    if (compact.length !== spec.chars || /[a-z\d]/i.test(text[end] ?? '')) continue;
    const isPrinted = /^[A-Z]{2}\d\d(?: [A-Z\d]{4})+ \d{1,4}$/.test(value);
    const isNamed = /\d{4}/.test(compact) && afterIbanWord({ text, start, end, value });
    if (isPrinted || isNamed || passesMod97(compact)) spans.push({ start, end, kind: 'IBAN' });
  }
  return spans;
}

/** Only the IBAN's own checksum counts. A country's inner check digits can be wrong in a number worth withholding. */
function passesMod97(iban: string): boolean {
  return !validateIBAN(iban).errorCodes.includes(ValidationErrorsIBAN.WrongIBANChecksum);
}

/** Reads up to the country's length, so that a word after the last group stays out. */
function readIban(text: string, start: number, length: number): string {
  let value = '';
  let count = 0;
  for (const piece of text.slice(start, start + 2 * length).match(/[ -]?[a-z\d]/giy) ?? []) {
    if (count++ < length) value += piece;
  }
  return value;
}

const ID =
  /\d{4}(?<=(?<![a-z\d])([a-z]{0,5}|[xyz]-)\d{4})(?:\d{3,4}-?[a-z]|[a-z]|\d\d[a-z\d]{3}(?:[a-z]{3}[a-z\d]\d)?)(?![a-z\d])/gi;
const BIRTH_DATE = String.raw`\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])`;
const afterIdWord = afterKeyword('dni|nie|nif|pan|rfc|curp', 3);

const IDS: { kind: PiiKind; shape: RegExp; isEvident(value: string): boolean }[] = [
  { kind: 'IN_PAN', shape: /^[a-z]{5}\d{4}[a-z]$/i, isEvident: isPan },
  { kind: 'ES_DNI_NIE', shape: /^(?:[xyz]-?)?\d{7,8}-?[a-z]$/i, isEvident: isDni },
  { kind: 'MX_CURP', shape: /^[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d$/i, isEvident: (): boolean => true },
  { kind: 'MX_RFC', shape: /^[a-z]{3,4}\d{6}[a-z\d]{3}$/i, isEvident: isRfc },
];

export function findIds(text: string): PiiSpan[] {
  const spans: PiiSpan[] = [];
  for (const { 0: rest, 1: letters = '', index } of text.matchAll(ID)) {
    const value = letters + rest;
    const id = IDS.find(({ shape }) => shape.test(value));
    if (id === undefined) continue;
    const candidate = { text, start: index - letters.length, end: index + rest.length, value };
    if (afterIdWord(candidate) || (id.isEvident(value) && !isFragment(candidate))) {
      spans.push({ start: candidate.start, end: candidate.end, kind: id.kind });
    }
  }
  return spans;
}

/** The tail of a decimal or a DOI, or a stretch of base64 between its signs. */
function isFragment(candidate: PiiCandidate): boolean {
  const before = readBefore(candidate, 12);
  return /\d\.$|\.\d{4}\/$|[a-z\d]{11}\+$/i.test(before) || /^(?:\+[a-z\d+/]{8}|==|[-+]\d)/i.test(readAfter(candidate));
}

function isHex(value: string): boolean {
  return /^[\da-f]+$/.test(value);
}

function isPan(value: string): boolean {
  return value === value.toUpperCase() || (/^[a-z]{3}[pchfatbljg][a-z\d]+$/.test(value) && !isHex(value));
}

/** A last letter that code uses as a suffix, or that could end a hash, needs the check letter to be right. */
function isDni(value: string): boolean {
  if (/^0{6}/.test(value)) return false;
  if (/^[XYZ]-?\d+-?[A-Z]$|^\d{8}-?[G-KM-SV-Z]$/.test(value)) return true;
  if (/^\d+[a-flnu]$|^\d{7}-?[A-FLU]$|0000/.test(value)) return false;
  return (/^\d/.test(value) ? validateDni(value.replace('-', '').padStart(9, '0')) : validateNie(value)).isValid;
}

const RFC = new RegExp(`^[a-z]{3,4}${BIRTH_DATE}`, 'i');

function isRfc(value: string): boolean {
  return (
    RFC.test(value) && !isHex(value.toLowerCase()) && (value === value.toUpperCase() || /[a-z]\d{0,2}$/.test(value))
  );
}
