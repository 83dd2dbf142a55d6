import { isPossiblePhoneNumber } from 'libphonenumber-js/min';
import { afterKeyword, isAmongNumbers, keepDigits, type PiiCandidate, readAfter, readBefore } from './context.ts';

const afterPhoneWord = afterKeyword(
  '(?:tele|cell)?phones?(?:number)?|t[eé]l|tel[eé]fono|telefone?|mobile?|m[oó]vil|cell|celular|fax|whats ?app|sms|msisdn|hotline|landline',
  3,
);
/** Words that code uses too, so they count only before a number written in groups. */
const afterCallingWord = afterKeyword(
  'call(?:s|ed|ing)?|dial(?:l?ed)?|ring|reach(?:ed|able)?|contact|answer(?:s|ing)?|text(?:ed)? (?:me|us|to)|messages?|voicemail|workdir|office|home|work|(?:my|his|her|your|our|their) number',
  4,
);
const afterCallMe = afterKeyword(
  '(?:call|ring|text|reach|contact) (?:me|us|him|her|them)|answering|messages? (?:to|on)|my number',
  3,
);
const LABEL_AFTER = /^[ \t]?[-(]? ?(?:office|fax|mobile|cell|home|work|phone|tel)\b/i;
const LABEL_BEFORE = /\b(?:workdir|office|home|work|direct|contact):\s*$/i;
const CITATION = /^\((?:19|20)\d\d\)/;
const DATE = /^(?:(?:19|20)\d\d([-./ ])[01]?\d\1[0-3]?\d|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d)(?!\d)/;
const DECIMAL = /^\+?\d+\.\d+$/;

function dropExtension(value: string): string {
  return value.replace(/ ?(?:x|ext\.? ?)\d+$/i, '');
}

export function isInternationalPhone(candidate: PiiCandidate): boolean {
  const number = dropExtension(candidate.value).replace('(0)', '');
  const digits = keepDigits(number);
  if (digits.length < 8 || digits.length > 15 || DATE.test(number.slice(1))) return false;
  // Registrars write +1.4155552671; any other single dot is a decimal point.
  if (number.includes('.') && !/^\+\d{1,3}\.\d{9,10}$|^\+\d{1,3}[ .-]\(?\d{1,4}\)?(?:[ .-]\d{2,4}){2,4}$/.test(number))
    return false;
  if (/[\w)\]]$/.test(readBefore(candidate, 1)) && !afterPhoneWord(candidate)) return false;
  // A sign before ten digits or fewer in a row is usually an integer's.
  if (number.length === digits.length + 1 && digits.length <= 10 && /^[124]/.test(digits) && !/^4[57]/.test(digits))
    return false;
  if (/^\+1[01]\d+$/.test(number)) return false;
  return isPossiblePhoneNumber(`+${digits}`) || (digits.length >= 10 && /^\+[2-9]\d{1,2} \(0\)/.test(candidate.value));
}

export function isNorthAmericanPhone(candidate: PiiCandidate): boolean {
  const { value } = candidate;
  if (/[(-]/.test(value) && !/\d \d{3}-/.test(value)) return true;
  return !isAmongNumbers(candidate) && !/^(?:256 512|\d00 \d00 \d000)/.test(value);
}

/** A trunk prefix of 0, a dialled 00, or an area code in brackets: forms that numbers in code do not take. */
const NATIONAL = new RegExp(
  `^(?:${[
    String.raw`0[1-9]\d{0,3}[ /-]\d{2,4}(?:[ -]\d{2,4}){1,3}`,
    String.raw`0[1-9]\d{0,3}[ /-]\d{6,8}`,
    String.raw`0[1-9](?:\.\d\d){4}`,
    String.raw`00[1-9]\d{0,2}(?:[ -]\d{1,8}){2,5}`,
    String.raw`\(\d{2,5}\) ?\d{2,5}(?:[ -]\d{2,4}){1,2}`,
    String.raw`\(0\d{1,4}\) ?\d{6,8}`,
  ].join('|')})$`,
);

/** Any other run of digits and separators, judged by its form or by the words around it. */
export function isNationalPhone(candidate: PiiCandidate): boolean {
  const number = dropExtension(candidate.value);
  const { length } = keepDigits(number);
  if (length < 6 || length > 15 || DATE.test(number)) return false;
  const isGrouped = length < number.length;
  if (afterPhoneWord(candidate)) return isGrouped ? !DECIMAL.test(number) || length <= 10 : length >= 7 && length <= 12;
  if (DECIMAL.test(number) || /^\d{1,3}(?:\.\d{1,3}){3}$/.test(number)) return false;
  if (LABEL_AFTER.test(readAfter(candidate))) return isGrouped || length >= 7;
  const before = readBefore(candidate, 12);
  if (!isGrouped) return length >= 7 && length <= 12 && (afterCallMe(candidate) || LABEL_BEFORE.test(before));
  if (/[a-z][-/]$/i.test(before) || CITATION.test(number)) return false;
  if (/\D\d\D\d\D|\.\d\b/.test(number)) return false;
  if (afterCallingWord(candidate)) return length >= 7 || number.includes(' ');
  if (!NATIONAL.test(number) || isAmongNumbers(candidate)) return false;
  if (number.startsWith('(')) return length >= 8;
  const isByteDump = /^\d\d(?: \d\d)+$/.test(number) && (length !== 10 || /0\d 0\d|00/.test(number));
  return length >= 9 && length <= (number.startsWith('00') ? 15 : 12) && !isByteDump;
}
