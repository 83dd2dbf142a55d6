/** Seeded texts: pieces of a format's own syntax, shuffled, spliced into a sample, or repeated to a great length. */
import fc from 'fast-check';

const NOISE = ['\n', '\r\n', '\r', ' ', '\t', '\0', '\u00a0', '\u2028', '\ufeff', '\ud800', 'é', '\\', '"', 'a', '1'];

export interface Syntax {
  readonly pieces: readonly string[];
  readonly sample: string;
}

export function smallTexts({ pieces, sample }: Syntax) {
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 4 }, fc.constantFrom(...NOISE));
  const edit = fc.tuple(fc.nat(sample.length), fc.nat(8), piece);
  return fc.oneof(
    fc.array(piece, { maxLength: 30, size: 'max' }).map((parts) => parts.join('')),
    fc
      .array(edit, { maxLength: 4 })
      .map((edits) => edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), sample)),
  );
}

/** A run of one or two pieces inside the sample: what makes a scan quadratic or a recursion overflow. */
export function largeTexts({ pieces, sample }: Syntax, length: number) {
  const piece = fc.constantFrom(...pieces, ...NOISE);
  const at = fc.oneof(fc.constant(0), fc.nat(sample.length));
  return fc
    .tuple(at, piece, fc.oneof(fc.constant(''), piece))
    .map(([cut, one, two]) => ({ cut, unit: one + two }))
    .map(({ cut, unit }) => ({
      text: sample.slice(0, cut) + unit.repeat(length / unit.length) + sample.slice(cut),
      toString: () => `${JSON.stringify(unit)} repeated at offset ${cut}`,
    }));
}
