import { luhnChecksumValidate } from 'stdnum/lib/cjs/util/checksum.js';
import { afterKeyword, isAmongNumbers, keepDigits, type PiiCandidate, readAfter, readBefore } from './context.ts';

const afterCardWord = afterKeyword(
  '(?:credit|debit)?cards?|ccn?|ccnum|cardnumber|pan|visa|mastercard|amex|maestro|diners|jcb|tarjeta|carte|kreditkarte',
  5,
);

const afterSeedWord = afterKeyword('seed|rng|random ?state', 0);

/** The issuers' prefixes, each with the lengths that it issues. */
const ISSUED = new RegExp(
  `^(?:${[
    String.raw`4\d{12}(?:\d{3}){0,2}`,
    String.raw`(?:5[1-5]|2[2-7]|8[12])\d{14}`,
    String.raw`3[47]\d{13}`,
    String.raw`3[0689]\d{12}(?:\d\d)?`,
    String.raw`(?:35|6[0245])\d{14,17}`,
    String.raw`(?:1800|2131)\d{11}`,
    String.raw`(?:50(?:18|20|38)|5893|6304|6390|6759|676[1-3]|0604)\d{8,15}`,
    String.raw`(?:5[06-8]|6[37])\d{14}`,
  ].join('|')})$`,
);

function isIssued(digits: string): boolean {
  return ISSUED.test(digits) && luhnChecksumValidate(digits);
}

/** Digits in a row or in any grouping. One in ten passes the checksum, so it takes an issuer or a keyword too. */
export function isCard(candidate: PiiCandidate): boolean {
  const digits = keepDigits(candidate.value);
  if (digits.length < 12 || digits.length > 19) return false;
  if (afterCardWord(candidate)) return !/^1\d{12}$/.test(digits);
  if (digits !== candidate.value && isAmongNumbers(candidate)) return false;
  return isIssued(digits) && !isOperand(candidate) && !afterSeedWord(candidate);
}

/** A sign or star that starts a line is a diff's or a list's, and two stars are Markdown's bold. */
function isOperand(candidate: PiiCandidate): boolean {
  return (
    /[\w)] [*/%] $|[=(,] ?-$/.test(readBefore(candidate, 4)) || /^(?:\*[a-z(]| [*/%] \d)/.test(readAfter(candidate))
  );
}

/** Two more groups of four make a table, where some stretch passes any checksum, unless they are another card's. */
function isInTable(candidate: PiiCandidate): boolean {
  const left = /(?:\b\d{1,4} ){1,4}$/.exec(readBefore(candidate, 21))?.[0] ?? '';
  const right = /^(?: \d{1,4}\b){1,4}/.exec(readAfter(candidate, 21))?.[0] ?? '';
  const groups = (left + right).match(/\d{4}/g) ?? [];
  return groups.length >= 2 && !isIssued(keepDigits(left)) && !isIssued(keepDigits(right));
}

/** As printed on a card. A mistyped digit leaves the rest as sensitive, so the checksum only settles doubt. */
export function isPrintedCard(candidate: PiiCandidate): boolean {
  const { value } = candidate;
  const digits = keepDigits(value);
  if (isInTable(candidate) && !afterCardWord(candidate)) return false;
  if (digits.length > 16) return luhnChecksumValidate(digits) && !luhnChecksumValidate(digits.slice(0, 16));
  if (isIssued(digits) || afterCardWord(candidate)) return true;
  const isSeries = /^(?:(?:19|20)\d\d\D?){4}$|^(?:\d000\D?){4}$|^[01 -]+$|^1024 2048/.test(value);
  return !isSeries && !isAmongNumbers(candidate);
}
