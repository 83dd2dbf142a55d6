/** What an unquoted word means in YAML 1.1. The library's own 1.1 mode also reads `y`, `n`, `1e3` and dates. */

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;

/** Each pattern is tested without the sign, and its reader gets the digits without underscores. */
const NUMBERS: readonly (readonly [RegExp, (digits: string) => number])[] = [
  [/^0[0-7_]+$/, (digits) => Number.parseInt(digits, 8)],
  [/^(?:0|[1-9][\d_]*|0b[01_]+|0x[\da-fA-F_]+)$/, Number],
  [/^(?:\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/, Number],
  [/^(?:[1-9][\d_]*(?::[0-5]?\d)+|\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/, readBase60],
  [/^\.(?:inf|Inf|INF)$/, () => Number.POSITIVE_INFINITY],
  [/^\.(?:nan|NaN|NAN)$/, () => Number.NaN],
];

function readBase60(digits: string): number {
  return digits.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

export function resolvePlain(text: string): string | number | boolean | null {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  const unsigned = text.replace(/^[-+]/, '');
  const read = NUMBERS.find(([pattern]) => pattern.test(unsigned))?.[1];
  if (!read) return text;
  const magnitude = read(unsigned.replaceAll('_', ''));
  return text.startsWith('-') ? 0 - magnitude : magnitude;
}
