/** The kinds made of digits. One pass finds the runs of digits, and the rules see only those. */
import { isPersonalIpv4 } from './addresses.ts';
import { isCard, isPrintedCard } from './cards.ts';
import { afterKeyword, isAmongNumbers, keepDigits, type PiiCandidate } from './context.ts';
import { PII_KINDS, type PiiKind, type PiiSpan } from './kinds.ts';
import { isInternationalPhone, isNationalPhone, isNorthAmericanPhone } from './phones.ts';

type Rule = { kind: PiiKind; minDigits: number; pattern: RegExp; accept(candidate: PiiCandidate): boolean };

/** A value is not part of a word, a decimal or a longer hyphenated id. */
const OPEN = String.raw`(?<![a-z\d]|\d[.-]|\d[a-f]{1,4}-|-[a-f]{4}-)`;
const CLOSE = String.raw`(?![a-z\d]|[.-]\d|-[\da-f]{4}-)`;
const NO_DATE = String.raw`(?!(?<= )(?:\d{4}-\d\d-\d\d\b|\d\d?:\d\d))`;
const EXTENSION = String.raw`(?: ?(?:x|ext\.? ?)\d{1,6})?`;

function rule(kind: PiiKind, minDigits: number, shape: string, accept: Rule['accept'] = (): boolean => true): Rule {
  return { kind, minDigits, pattern: new RegExp(`${OPEN}(?:${shape})${CLOSE}`, 'gi'), accept };
}

const afterAadhaar = afterKeyword('aadh?aa?r|uidai', 3);

function isAadhaar(candidate: PiiCandidate): boolean {
  if (afterAadhaar(candidate)) return true;
  const isSeries = /^(?:(?:19|20)\d\d ?){3}$|^(?:\d000 ?){3}$|^[01 ]+$|^1024 2048/.test(candidate.value);
  return candidate.value[4] === ' ' && !isSeries && !isAmongNumbers(candidate);
}

const CONTEXTUAL = [
  rule('ROUTING_NUMBER', 9, String.raw`\d{9}`, afterKeyword('routing|aba|rtn', 3)),
  rule(
    'DATE_OF_BIRTH',
    4,
    String.raw`\d\d?[-./]\d\d?[-./](?:\d\d){1,2}|\d{4}[-./]\d\d?[-./]\d\d?`,
    afterKeyword('dob|d\\.o\\.b|birth|birthdate|birthday|born', 3),
  ),
  rule('BANK_ACCOUNT', 8, String.raw`\d{8,20}|\d{2,6}(?:[ -]\d{2,10}){1,4}`, isAccount),
];

const afterAccount = afterKeyword('account|acct|iban', 2);

function isAccount(candidate: PiiCandidate): boolean {
  const { length } = keepDigits(candidate.value);
  return length >= 8 && length <= 20 && !/^\d{4}-\d\d-\d\d/.test(candidate.value) && afterAccount(candidate);
}

/** Earlier rules name a value that several accept, so exact shapes come before loose ones. */
const EXACT = [
  rule('SSN', 9, String.raw`\d{3}-\d\d-\d{4}`),
  rule('SSN', 9, String.raw`\d{3}[ .-]?\d\d[ .-]?\d{4}`, afterKeyword('ssn|ss ?#|social[ _-]?security', 3)),
  rule('PK_CNIC', 13, String.raw`\d{5}-\d{7}-\d`),
  rule('PK_MOBILE', 11, String.raw`(?:\+92[ -]?|0)3\d\d[ -]?\d{7}`),
  rule('CREDIT_CARD', 17, String.raw`\d{4}([ -])\d{4}\1\d{4}\1\d{4}\1\d{1,3}`, isPrintedCard),
  rule('CREDIT_CARD', 14, String.raw`\d{4}([ .-])(?:\d{4}[ .-]\d{4}\1\d{4}|\d{6}\1\d{4,5})`, isPrintedCard),
  rule('CREDIT_CARD', 12, String.raw`\d{12,19}`, isCard),
  rule('CREDIT_CARD', 12, String.raw`\d{4,8}(?:[ -]\d{3,8}){1,3}(?:[ -]\d{1,3})?`, isCard),
  {
    ...rule('IP_ADDRESS', 4, '', isPersonalIpv4),
    pattern: /(?<![a-z\d]|\w\.)\d{1,3}(?:\.\d{1,3}){3}(?![a-z\d]|\.\d)/gi,
  },
  rule(
    'PHONE',
    10,
    String.raw`(?:(?:\+|00)?1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]?|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.| \d{3}[ -]))\d{4}${EXTENSION}`,
    isNorthAmericanPhone,
  ),
  // Other digits may follow a number, so it is tried with each count of groups. The longest one accepted wins.
  ...[6, 5, 4, 3, 2, 1, 0].map((groups) =>
    rule(
      'PHONE',
      8,
      String.raw`(?:\+[1-9]\d{0,14}(?: ?\(\d{1,4}\) ?\d{1,10})?|\(\+\d{1,3}\) ?\d{1,12})(?:[ ./-]\d{1,12}){${groups}}${EXTENSION}`,
      isInternationalPhone,
    ),
  ),
];
const LOOSE = [
  rule(
    'PHONE',
    6,
    String.raw`(?:\(\d{1,5}\)[ ./-]?|\+)?\d{1,15}(?:(?:[ ./-]| ?[/-] | ?\(\d{1,4}\) ?)${NO_DATE}\d{1,10}){0,6}${EXTENSION}`,
    isNationalPhone,
  ),
  rule('IN_AADHAAR', 12, String.raw`\d{4}([ -]?)\d{4}\1\d{4}`, isAadhaar),
];
const PLAIN_RULES = [...EXACT, ...LOOSE];
const ALL_RULES = [...EXACT, ...CONTEXTUAL, ...LOOSE];

const PLACEHOLDER = new RegExp(String.raw`\[(?:${PII_KINDS.join('|')})_\d{1,9}$`);
/** A date and time, as a run id starts. No keyword makes it personal. */
const STAMP = /^20\d\d[01]\d[0-3]\d-\d{6}$/;
const RUN = /\d[\d ()./+-]{4}[\d ()./+-]*\d/g;
/** Room for an opening `(+`, an extension, and what OPEN and CLOSE look at. */
const [LEAD, TAIL] = [9, 14];

export function findNumbers(text: string, contextual: boolean): PiiSpan[] {
  const spans: PiiSpan[] = [];
  for (const { 0: run, index } of text.matchAll(RUN)) {
    const from = Math.max(0, index - LEAD);
    const runEnd = index + run.length;
    if (text[runEnd] === ']' && PLACEHOLDER.test(text.slice(Math.max(0, index - 16), runEnd))) continue;
    const around = text.slice(from, runEnd + TAIL);
    const digits = keepDigits(run).length;
    for (const { kind, minDigits, pattern, accept } of contextual ? ALL_RULES : PLAIN_RULES) {
      if (digits < minDigits) continue;
      pattern.lastIndex = Math.max(0, index - 2 - from);
      for (let match = pattern.exec(around); match && from + match.index < runEnd; match = pattern.exec(around)) {
        const [value] = match;
        const start = from + match.index;
        const end = start + value.length;
        if (!STAMP.test(value) && accept({ text, start, end, value })) spans.push({ start, end, kind });
        else pattern.lastIndex = match.index + 1;
      }
    }
  }
  return spans;
}
