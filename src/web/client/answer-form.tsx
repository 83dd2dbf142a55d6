/** The box and the buttons that answer one item. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Reply, RunRow, Waiting } from '../../reports/viewer/shapes.ts';
import { ResumeButton, useAction } from './actions.tsx';
import { Button } from './button.tsx';
import { useDraft } from './draft.ts';
import { snapshot } from './source.ts';

const WORDING: Partial<Record<Waiting['item']['kind'], { prompt: string; deny?: string }>> = {
  proposal: { prompt: 'A note for the agent (optional)' },
  change_request: { prompt: 'A note for the agent (optional)' },
  held_work: { prompt: 'To send it back, you may say what should change', deny: 'Send it back' },
  question: { prompt: 'Your reply' },
  decline: { prompt: 'Your reply' },
  maiden_voyage: { prompt: 'To reject it, say what should change', deny: 'Reject' },
  plan: { prompt: 'To reject it, say what should change', deny: 'Reject' },
  arbitration: { prompt: 'Your decision' },
};
const LABELS: Record<Reply['action'], string> = {
  approve: 'Approve',
  deny: 'Deny',
  accept: 'Accept the counter-proposal',
  reply: 'Send the reply',
  decide: 'Record the decision',
  rerun: 'Resume and run it again',
  skip: 'Resume without it',
  dismiss: 'Dismiss the run',
};

interface FormProps {
  readonly run: RunRow;
  readonly waiting: Waiting;
  /** What would be approved has not arrived. */
  readonly isUnseen?: boolean;
}

function Form({ run, waiting: { item, ticket }, isUnseen }: FormProps): JSX.Element {
  const takesNote = 'ref' in item;
  // The ticket would not do: it changes when a resume halts on the same thing again.
  const [text, setText] = useDraft(takesNote ? `${run.id} ${item.ref}` : JSON.stringify(item));
  const [isSent, setSent] = useState(false);
  const [busy, act] = useAction(run.id);
  const { prompt, deny } = WORDING[item.kind] ?? {};
  const isWritten = text.trim() !== '';
  async function send(action: Reply['action']): Promise<void> {
    if (!(await act('/answer', { ticket, action, text }))) return;
    setSent(true);
    setText('');
  }
  function findObstacle(action: Reply['action'], needsWords: boolean): string | undefined {
    if (action === 'approve' && isUnseen) return 'waits for the changes to be shown';
    if (takesNote || isWritten === needsWords) return undefined;
    return needsWords ? 'needs your words' : 'would drop your words, so clear the box first';
  }
  return (
    <div class="answer">
      {prompt && (
        <label>
          {prompt}
          <textarea
            rows={2}
            value={text}
            readOnly={busy || isSent}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
      )}
      <div class="buttons">
        {item.answers.map(({ action, command }, at) => {
          if (action === 'continue')
            return run.resumable && <ResumeButton key={action} id={run.id} primary={!run.raise} />;
          const label = (action === 'deny' && deny) || LABELS[action];
          const obstacle = findObstacle(action, command.endsWith(' TEXT'));
          // The page cannot know whether a call in doubt took effect, so it suggests neither answer.
          const isSuggested = item.kind !== 'outcome_unknown' && (at === 0 || (isWritten && !takesNote));
          return (
            <Button
              key={action}
              primary={isSuggested}
              busy={busy || isSent}
              whyNot={obstacle && `“${label}” ${obstacle}.`}
              onPress={() => send(action)}
            >
              {label}
            </Button>
          );
        })}
      </div>
    </div>
  );
}

export function AnswerForm(props: FormProps): JSX.Element | null {
  if (snapshot) return null;
  if (props.run.status === 'running') return <p class="muted">The run is going on. It takes answers once it stops.</p>;
  return <Form {...props} />;
}
