/** Small pieces that every view uses. */
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Fields } from '../../reports/viewer/shapes.ts';
import { sentence } from './format.ts';
import type { Trouble } from './source.ts';
import { Block, Text } from './text.tsx';

type Tone = 'good' | 'bad' | 'warn' | 'live' | 'idle';

/** Only what is named here looks like success. */
const TONES: [Tone, RegExp][] = [
  ['good', /^(passed|skipped_resume|met|intact|converged|arbitrated)$/],
  ['bad', /^(failed|unmet|broken|untrusted|unreadable|edited|refused)$/],
  ['warn', /^(needs_\w+|ready_to_resume|interrupted|unfinished|unverified|unverifiable|open|passed\W.*)$/],
  ['live', /^running$/],
];
const GLYPHS: Record<Tone, string> = {
  good: 'M4.5 8.3l2.3 2.3 4.7-5',
  bad: 'M5.3 5.3l5.4 5.4m0-5.4l-5.4 5.4',
  warn: 'M8 4.3v4.2m0 3v.1',
  live: 'M8 4a4 4 0 1 1-4 4',
  idle: 'M5.5 8h5',
};
const NAMES = new Map([
  ['needs_human', 'Needs you'],
  ['skipped_resume', 'Passed earlier'],
]);

export function toneOf(status: string): Tone {
  return TONES.find(([, pattern]) => pattern.test(status))?.[0] ?? 'idle';
}

export function nameOf(status: string): string {
  return NAMES.get(status) ?? sentence(status);
}

/** Each tone has its own shape, so none rests on colour alone. */
export function Glyph({ tone, label, shape = tone }: { tone: Tone; label: string; shape?: Tone }): JSX.Element {
  return (
    <svg class={`glyph ${tone}`} viewBox="0 0 16 16" role="img" aria-label={label}>
      <circle cx="8" cy="8" r="8" />
      <path d={GLYPHS[shape]} />
    </svg>
  );
}

export function Mark({ status }: { status: string }): JSX.Element {
  return <Glyph tone={toneOf(status)} label={nameOf(status)} shape={status === 'done' ? 'good' : undefined} />;
}

export function Status({ of }: { of: string }): JSX.Element {
  return (
    <span class={`status ${toneOf(of)}`}>
      <span aria-hidden="true">
        <Mark status={of} />
      </span>
      <Text of={nameOf(of)} />
    </span>
  );
}

export function Command({ text }: { text: string }): JSX.Element {
  const [label, setLabel] = useState('Copy');
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setLabel('Copied'),
      () => setLabel('Not allowed'),
    );
  return (
    <span class="command">
      <code>
        <Text of={text} />
      </code>
      <button type="button" class="quiet" onClick={copy} onBlur={() => setLabel('Copy')}>
        {label}
      </button>
    </span>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Failure({ error }: { error: Trouble }): JSX.Element {
  return (
    <div class="notice bad" role="alert">
      <Block text={error.message} prose />
      {error.next && <Command text={error.next} />}
    </div>
  );
}

/** Stands in for data that has not arrived. */
export function Pending({ error }: { error?: Trouble }): JSX.Element {
  return error ? <Failure error={error} /> : <output class="loading">Reading the record…</output>;
}

export function Caution({ text }: { text: string }): JSX.Element {
  return (
    <p class="notice warn">
      <Text of={text} />
    </p>
  );
}

export function FieldList({ fields }: { fields: Fields }): JSX.Element {
  return (
    <dl class="fields">
      {fields.map(([name, text]) => (
        <div key={name}>
          <dt>
            <Text of={name} />
          </dt>
          <dd>
            <Block text={text} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Folded({ title, text }: { title: string; text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <details class="folded">
      <summary>{title}</summary>
      <Block text={text} prose most={Infinity} />
    </details>
  );
}
