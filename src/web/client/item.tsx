/** One thing that waits for the operator, with all that the answer needs in view. Nothing to be approved is folded. */
import type { JSX } from 'preact';
import type { DiffView, RunRow, Waiting } from '../../reports/viewer/shapes.ts';
import { AnswerForm } from './answer-form.tsx';
import { Debate } from './debate.tsx';
import { Lines, Part } from './diff.tsx';
import { Caution, Command, Pending } from './parts.tsx';
import { Plan } from './plan.tsx';
import { link } from './route.ts';
import { useAnswer } from './source.ts';
import { Block, Text } from './text.tsx';

const TITLES: Record<Waiting['item']['kind'], string> = {
  proposal: 'A call needs your approval',
  change_request: 'An agent asks to change a file',
  held_work: 'Finished work needs your approval',
  question: 'The orchestrator has a question',
  halt: 'The run has halted',
  decline: 'A worker declined its task',
  maiden_voyage: 'Staged work needs your approval',
  plan: 'A plan needs your review',
  arbitration: 'A panel needs your decision',
  outcome_unknown: 'An interrupted call may have had effects',
};

interface ItemProps {
  readonly run: RunRow;
  readonly waiting: Waiting;
}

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

/** The diff that the gate recorded: a list of the paths, then a patch for each. */
function TestChanges({ diff }: { diff: string }): JSX.Element {
  return (
    <div class="changes">
      {diff.split(/(?<=\n)(?=diff --git )/).map((piece, at) => {
        const names = /^diff --git (?:a\/(.*) b\/\1|(.*))\n/.exec(piece);
        if (!names) return <Said key={at} lead="What it does to the tests:" text={piece} />;
        return (
          <details key={at} class="file" open>
            <summary>
              <code>
                <Text of={names[1] ?? names[2]} exact />
              </code>
            </summary>
            <Lines patch={piece} />
          </details>
        );
      })}
    </div>
  );
}

function Subject({ waiting: { item, decision, plan } }: { waiting: Waiting }): JSX.Element | null {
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
        <>
          <Said
            lead={`${item.agent} would change ${item.path}${item.owner ? `, which ${item.owner} owns` : ''}:`}
            text={item.description}
            prose
          />
          {item.barred && <Caution text={`No approval could allow it. ${item.barred}`} />}
        </>
      );
    case 'question':
      return <Said lead="It asks:" text={item.question} prose />;
    case 'halt':
      return (
        <>
          <Block text={`${item.stop ? `${item.phase} stopped: ` : ''}${item.summary}`} prose most={Infinity} />
          {item.evidence && <Block text={item.evidence} />}
          <Said lead="Next:" text={item.remedy} prose />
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
          {item.diff && <TestChanges diff={item.diff} />}
          <a href={link(item.run_id, 'changes')}>See all that it changes</a>
        </>
      );
    case 'maiden_voyage':
      return null;
    case 'plan':
      return plan ? <Plan plan={plan} /> : <Block text={item.outline} most={Infinity} />;
    case 'arbitration':
      return decision ? <Debate decision={decision} /> : <Said lead="The positions are in:" text={item.record} />;
    case 'outcome_unknown':
      return <Said lead="Look at whether it took effect, then choose." text={item.calls.join('\n')} />;
  }
}

function StagedWork({ run, waiting, phase }: ItemProps & { phase: string }): JSX.Element {
  const { data, error } = useAnswer<DiffView[]>(run.id, '/diff', waiting.ticket);
  const view = data?.find(({ title }) => title === phase);
  return (
    <>
      {view ? <Part view={view} /> : <Pending error={error} />}
      <AnswerForm run={run} waiting={waiting} isUnseen={!view} />
    </>
  );
}

export function Item({ run, waiting }: ItemProps): JSX.Element {
  const { item } = waiting;
  return (
    <section class="card item">
      <h2>
        <span class="grow">{TITLES[item.kind]}</span>
        {'phase' in item && (
          <span class="tag">
            <Text of={item.phase} />
          </span>
        )}
      </h2>
      {item.kind === 'maiden_voyage' ? (
        <StagedWork run={run} waiting={waiting} phase={item.phase} />
      ) : (
        <>
          <Subject waiting={waiting} />
          <AnswerForm run={run} waiting={waiting} />
        </>
      )}
    </section>
  );
}
