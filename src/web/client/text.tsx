/** Words of models and files. They only ever become text nodes, and nothing in them can hide or reorder the rest. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../reports/wording.ts';

const UNSEEN = /([^\P{Cc}\n\t]|[\p{Bidi_Control}\u200B\u2028\u2029\u2060-\u2064\uFEFF\u{E0000}-\u{E007F}])/u;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour code starts with one
const COLOUR = /\x1b\[[\d;]{0,40}m/g;
const FOLD_LINES = 14;
const CHARACTERS_PER_LINE = 120;

/** Colour codes and carriage returns are noise in a command's output. `exact` keeps them, for what may be approved. */
export function Text({ of, exact }: { of: unknown; exact?: boolean }): JSX.Element {
  const text = String(of ?? '');
  const pieces = (exact ? text : text.replace(COLOUR, '').replace(/\r(?=\n|$)/g, '')).split(UNSEEN);
  const name = (character: string): string =>
    `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
  return <>{pieces.map((piece, at) => (at % 2 ? <mark title="An invisible character">{name(piece)}</mark> : piece))}</>;
}

interface BlockProps {
  readonly text: string;
  readonly prose?: boolean;
  /** How many lines show until it is unfolded. */
  readonly most?: number;
  /** The last lines stay in view, where a test runner sums up. */
  readonly fromEnd?: boolean;
  readonly exact?: boolean;
}

export function Block({ text, prose, most = FOLD_LINES, fromEnd, exact }: BlockProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const all = String(text).trimEnd();
  const lines = all.split('\n');
  const room = most * CHARACTERS_PER_LINE;
  const folds = lines.length > most + 4 || all.length > room * 1.5;
  const part = (): string =>
    fromEnd
      ? `…\n${lines.slice(-most).join('\n').slice(-room)}`
      : `${lines.slice(0, most).join('\n').slice(0, room)} …`;
  return (
    <div class={prose ? 'block prose' : 'block code'}>
      <pre>
        <Text of={folds && !isOpen ? part() : all} exact={exact} />
      </pre>
      {folds && (
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : `Show all (${counted(lines.length, 'line')})`}
        </button>
      )}
    </div>
  );
}
