/** One thing that waits for the operator, with all that the answer needs in view. Nothing to be approved is folded. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Reply, RunRow, Waiting } from '../../reports/viewer/shapes.ts';
import { useAction } from './actions.tsx';
import { Button } from './button.tsx';
import { Debate } from './debate.tsx';
import { Changes } from './diff.tsx';
import { useDraft } from './draft.ts';
import { Command } from './parts.tsx';
import { Plan } from './plan.tsx';
import { snapshot } from './source.ts';
import { Block, Text } from './text.tsx';

type Asked = Waiting['item'];

const FORMS: Record<Asked['kind'], { title: string; prompt?: string; deny?: string }> = {
  proposal: { title: 'A call needs your approval', prompt: 'A note for the agent (optional)', deny: 'Deny' },
  change_request: { title: 'An agent asks to change a file', prompt: 'A note for the agent (optional)', deny: 'Deny' },
  held_work: {
    title: 'Finished work needs your approval',
    prompt: 'To send it back, you may say what should change',
    deny: 'Send it back',
  },
  question: { title: 'The orchestrator has a question', prompt: 'Your reply' },
  halt: { title: 'The run has halted' },
  decline: { title: 'A worker declined its task', prompt: 'Your reply' },
  maiden_voyage: {
    title: 'Staged work needs your approval',
    prompt: 'To reject it, say what should change',
    deny: 'Reject',
  },
  plan: { title: 'A plan needs your review', prompt: 'To reject it, say what should change', deny: 'Reject' },
  arbitration: { title: 'A panel needs your decision', prompt: 'Your decision' },
  outcome_unknown: { title: 'An interrupted call may have had effects' },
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

function Said({ lead, text, prose }: { lead: string; text: string; prose?: boolean }): JSX.Element {
  return (
    <div class="said">
      <p class="muted">
        <Text of={lead} />
      </p>
      <Block text={text} prose={prose} most={Infinity} exact={!prose} />
    </div>
  );
}

function Subject({
  run,
  waiting: { item, decision, packets, ticket },
}: {
  run: string;
  waiting: Waiting;
}): JSX.Element {
  switch (item.kind) {
    case 'proposal':
      return (
        <Said
          lead={`${item.agent} would call ${item.tool}. ${item.at_once ? 'Approving makes the call at once.' : 'An approval is held for one such call, on resume.'}`}
          text={item.arguments}
        />
      );
    case 'change_request':
      return (
        <Said
          lead={`${item.agent} would change ${item.path}${item.owner ? `, which ${item.owner} owns` : ''}:`}
          text={item.description}
          prose
        />
      );
    case 'question':
      return <Said lead="It asks:" text={item.question} prose />;
    case 'halt':
      return (
        <>
          <Said lead={item.summary} text={item.remedy} prose />
          <Command text={item.next} />
        </>
      );
    case 'decline':
      return (
        <>
          <Said
            lead={`${item.agent}${item.packet ? `, of packet ${item.packet},` : ''} says:`}
            text={item.reason}
            prose
          />
          {item.counter_proposal && <Said lead="Its counter-proposal:" text={item.counter_proposal} prose />}
        </>
      );
    case 'held_work':
      return (
        <>
          <Said lead="It is done and judged, but:" text={item.why.join('\n')} prose />
          {item.diff && <Said lead="What it does to the tests:" text={item.diff} />}
        </>
      );
    case 'maiden_voyage':
      return <Changes run={run} phase={item.phase} version={ticket} />;
    case 'plan':
      return packets ? <Plan packets={packets} /> : <Block text={item.outline} most={Infinity} />;
    case 'arbitration':
      return decision ? <Debate decision={decision} /> : <Said lead="The positions are in:" text={item.record} />;
    case 'outcome_unknown':
      return <Said lead="Look at whether it took effect, then choose." text={item.calls.join('\n')} />;
  }
}

function Form({ run, waiting: { item, ticket } }: { run: RunRow; waiting: Waiting }): JSX.Element {
  const [text, setText] = useDraft(`${run.id} ${ticket}`);
  const [isSent, setSent] = useState(false);
  const [busy, act] = useAction(run.id);
  const { prompt, deny } = FORMS[item.kind];
  const takesNote = 'ref' in item;
  const isWritten = text.trim() !== '';
  async function send(action: Reply['action']): Promise<void> {
    if (!(await act('/answer', { ticket, action, text }))) return;
    setSent(true);
    setText('');
  }
  if (run.status === 'running') return <p class="muted">The run is going on. It takes answers once it stops.</p>;
  return (
    <div class="answer">
      {prompt && (
        <label>
          {prompt}
          <textarea rows={2} value={text} onInput={(event) => setText(event.currentTarget.value)} />
        </label>
      )}
      <div class="buttons">
        {item.answers.map(({ action, command }, at) => {
          if (action === 'continue') return null;
          // Words that were typed are never dropped by an answer that takes none.
          const isReady = takesNote || isWritten === command.endsWith(' TEXT');
          // The page cannot know whether a call in doubt took effect, so it suggests neither answer.
          const isSuggested = item.kind !== 'outcome_unknown' && (at === 0 || (isWritten && !takesNote));
          const label = (action === 'deny' && deny) || LABELS[action];
          const whyNot = isWritten
            ? `“${label}” sends no words, so clear the box first.`
            : `“${label}” needs your words.`;
          return (
            <Button
              key={action}
              primary={isSuggested}
              busy={busy || isSent}
              whyNot={isReady ? undefined : whyNot}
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

export function Item({ run, waiting }: { run: RunRow; waiting: Waiting }): JSX.Element {
  const { item } = waiting;
  return (
    <section class="card item">
      <h2>
        <span class="grow">{FORMS[item.kind].title}</span>
        {'phase' in item && (
          <span class="tag">
            <Text of={item.phase} />
          </span>
        )}
      </h2>
      <Subject run={run.id} waiting={waiting} />
      {!snapshot && <Form run={run} waiting={waiting} />}
    </section>
  );
}
