/** What a reviewer reads first: the warnings, and what shows the work. */
import type { JSX } from 'preact';
import type { Evidence } from '../../reports/shown.ts';
import { counted } from '../../reports/wording.ts';
import { Command, Glyph } from './parts.tsx';
import { Text } from './text.tsx';

const MARKS = {
  good: <Glyph tone="good" label="Shown" />,
  warn: <Glyph tone="warn" label="Warning" />,
  plain: <Glyph tone="idle" label="Note" />,
};

/** Only the harness's own `commands` are set as code. A backtick in anyone else's words stays one. */
export function Words({
  text,
  commands: [command, ...others],
}: {
  text: string;
  commands: readonly string[];
}): JSX.Element {
  if (command === undefined) return <Text of={text} />;
  return (
    <>
      {text.split(`\`${command}\``).map((piece, at) => (
        <>
          {at > 0 && (
            <code>
              <Text of={command} />
            </code>
          )}
          <Words text={piece} commands={others} />
        </>
      ))}
    </>
  );
}

function Findings({ title, lines }: { title?: string; lines: readonly Evidence[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <div class="findings">
      {title && <h3>{title}</h3>}
      <ul>
        {lines.map(({ tone, text, detail, commands = [], next }, at) => (
          <li key={at}>
            {MARKS[tone]}
            <div>
              <p>
                <Words text={text} commands={commands} />
              </p>
              {detail && (
                <p class="muted">
                  <Words text={detail} commands={commands} />
                </p>
              )}
              {next && <Command text={next} />}
            </div>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Warnings({ warnings }: { warnings: readonly Evidence[] }): JSX.Element | null {
  if (warnings.length === 0) return null;
  return (
    <section class="notice warn" aria-label="Warnings">
      <h2>{counted(warnings.length, 'warning')}</h2>
      <Findings lines={warnings} />
    </section>
  );
}

export function EvidenceCard({ evidence }: { evidence: readonly Evidence[] }): JSX.Element | null {
  const lines = evidence.filter(({ tone }) => tone !== 'warn');
  if (lines.length === 0) return null;
  const about = (wanted?: Evidence['topic']): Evidence[] => lines.filter(({ topic }) => topic === wanted);
  return (
    <section class="card" aria-label="Evidence">
      <h2>Evidence</h2>
      <Findings title="Claims" lines={about('claim')} />
      <Findings title="Checks, tests and probes" lines={about(undefined)} />
      <Findings title="Where the work began" lines={about('start')} />
    </section>
  );
}
