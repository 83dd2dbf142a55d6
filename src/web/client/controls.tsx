/** What a run's page offers: its buttons, and the forms for a message and a higher ceiling. */

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isFinished } from '../../core/halt.ts';
import type { Raise } from '../../reports/advice.ts';
import type { RunRow, ShownRun } from '../../reports/viewer/shapes.ts';
import { counted, dollars } from '../../reports/wording.ts';
import { ResumeButton, useAction } from './actions.tsx';
import { Button } from './button.tsx';
import { useDraft } from './draft.ts';
import { startLink } from './route.ts';
import { snapshot } from './source.ts';

const AMOUNTS = { usd: /^\$?(\d{1,9}\.?|\d{0,9}\.\d{1,9})$/, tokens: /^\d{1,15}$/ };

export function RunButtons({ run }: { run: ShownRun }): JSX.Element | null {
  const [busy, act] = useAction(run.id);
  if (snapshot) return null;
  const isOnlyHalted = run.waiting.every(({ item }) => item.kind === 'halt');
  return (
    <div class="buttons controls">
      {isFinished(run.status) && run.workflow === 'do' && (
        <a class="button" href={startLink(run.id)}>
          Follow up
        </a>
      )}
      {run.resumable && !run.stoppable && run.status !== 'dismissed' && (
        <Button busy={busy} onPress={() => act('/dismiss')}>
          Dismiss the run
        </Button>
      )}
      {run.resumable && <ResumeButton id={run.id} primary={isOnlyHalted && !run.raise} />}
      {run.stoppable && (
        <Button busy={busy} onPress={() => act('/stop')}>
          Stop
        </Button>
      )}
    </div>
  );
}

export function RunForms({ run }: { run: ShownRun }): JSX.Element | null {
  if (snapshot || run.faults.length > 0) return null;
  return (
    <>
      {run.raise && <RaiseForm run={run} raise={run.raise} />}
      <MessageForm run={run} />
    </>
  );
}

export function RaiseForm({ run, raise: { unit, from, suggested } }: { run: RunRow; raise: Raise }): JSX.Element {
  const [draft, setDraft] = useDraft(`ceiling ${run.id} ${unit} ${from}`);
  const [isTouched, setTouched] = useState(false);
  const [busy, act] = useAction(run.id);
  const typed = draft || (isTouched ? '' : String(suggested));
  // A comma is taken only between thousands: elsewhere it may be meant as a decimal point.
  const digits = typed.trim().replace(/,(?=\d{3}(?:\D|$))/g, unit === 'tokens' ? '' : ',');
  const to = AMOUNTS[unit].test(digits) ? Number(digits.replace('$', '')) : 0;
  const least = unit === 'usd' ? dollars(from) : counted(from, 'token');
  async function raise(): Promise<void> {
    if (await act('/raise', { unit, to })) setDraft('');
  }
  return (
    <section class="card form raise">
      <h2>{`The run cannot go on within ${least}`}</h2>
      <label>
        {`New ceiling for the whole run, in ${unit === 'usd' ? 'dollars' : 'tokens'}`}
        <input
          inputMode="decimal"
          value={typed}
          onInput={(event) => {
            setTouched(true);
            setDraft(event.currentTarget.value);
          }}
        />
      </label>
      <div class="buttons">
        <Button primary busy={busy} whyNot={to > from ? undefined : `Give a number above ${least}.`} onPress={raise}>
          Raise the ceiling and resume
        </Button>
      </div>
    </section>
  );
}

function MessageForm({ run }: { run: ShownRun }): JSX.Element | null {
  const [text, setText] = useDraft(`message ${run.id}`);
  const [isOpen, setOpen] = useState(text !== '');
  const [busy, act] = useAction(run.id);
  const isHeard = run.resumable || run.status === 'running';
  // Words that were being typed as the run finished stay, to be copied into a follow-up.
  if (!isHeard && text === '') return null;
  function explainWait(): string | undefined {
    if (!isHeard) return 'The run has finished, so no agent is left to hear this.';
    return text.trim() ? undefined : 'Write the message first.';
  }
  async function send(): Promise<void> {
    if (!(await act('/tell', { text }))) return;
    setText('');
    setOpen(false);
  }
  return (
    <details class="folded message" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Send the agents a message</summary>
      <div class="card form">
        <label>
          Your message. It amends the goal, and the verifier holds the work to it.
          <textarea rows={2} value={text} readOnly={busy} onInput={(event) => setText(event.currentTarget.value)} />
        </label>
        <div class="buttons">
          <Button primary busy={busy} whyNot={explainWait()} onPress={send}>
            Send the message
          </Button>
        </div>
      </div>
    </details>
  );
}
