/** What a run came to, what it waits for, and its graphs. */
import type { JSX } from 'preact';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { Debate } from './debate.tsx';
import { Graph } from './graph.tsx';
import { Item } from './item.tsx';
import { Caution, Command, Empty, Folded, Status } from './parts.tsx';
import { link } from './route.ts';
import { Block, Text } from './text.tsx';

function Halt({ run: { halt, next, waiting } }: { run: ShownRun }): JSX.Element | null {
  if (!halt) return null;
  // What halted the run is then shown with its answers, just below.
  const isAsked = waiting.some(({ item }) => item.kind === 'held_work' || !('ref' in item));
  return (
    <section class="notice warn">
      <h2>
        <Text of={halt.summary} />
      </h2>
      {halt.evidence && !isAsked && <Block text={halt.evidence} />}
      {!isAsked && <Block text={halt.remedy} prose />}
      {next && !isAsked && <Command text={next} />}
    </section>
  );
}

function EvidenceCard({ run: { evidence } }: { run: ShownRun }): JSX.Element | null {
  if (evidence.length === 0) return null;
  return (
    <section class="card">
      <h2>Evidence</h2>
      {evidence.map(({ tone, text, detail }, at) => (
        <p key={at} class={tone === 'warn' ? 'notice warn' : undefined}>
          <Text of={detail ? `${text.replace(/\.$/, '')}. ${detail}` : text} />
        </p>
      ))}
    </section>
  );
}

function Graphs({ run }: { run: ShownRun }): JSX.Element {
  const phases = run.nodes.filter(({ kind }) => kind === 'phase');
  const delegated = phases.filter(({ id }) => run.nodes.some(({ kind, phase }) => kind === 'plan' && phase === id));
  if (phases.length === 0) return <Empty title="No phase has started" />;
  return (
    <>
      {(phases.length > 1 || delegated.length === 0) && (
        <section class="card">
          <h2>Phases</h2>
          <Graph run={run} nodes={phases} />
        </section>
      )}
      {delegated.map(({ id, status }) => (
        <section key={id} class="card">
          <h2>
            <span class="grow">
              <Text of={phases.length > 1 ? `Packets of ${id}` : 'Packets'} />
            </span>
            <Status of={status} />
          </h2>
          <Graph run={run} nodes={run.nodes.filter(({ kind, phase }) => kind !== 'phase' && phase === id)} />
        </section>
      ))}
    </>
  );
}

export function Overview({ run, showGoal }: { run: ShownRun; showGoal: boolean }): JSX.Element {
  const asked = run.waiting.map(({ decision }) => decision?.phase);
  const settled = run.decisions.filter(({ phase, status }) => status === 'superseded' || !asked.includes(phase));
  return (
    <>
      {showGoal && <Folded title="The whole goal" text={run.goal ?? ''} />}
      {run.messages.map(({ seq, text, heard }) => (
        <p key={seq} class="notice accent">
          {heard ? 'You said' : 'You said, and no agent has heard it yet'}: {text}
        </p>
      ))}
      <Halt run={run} />
      {run.answered && <p class="notice good">The answer is recorded. The run goes on once it is resumed.</p>}
      {run.notes.map((note) => (
        <Caution key={note} text={note} />
      ))}
      {run.waiting
        .filter(({ item }) => item.kind !== 'halt')
        .map((waiting) => (
          <Item key={waiting.ticket} run={run} waiting={waiting} />
        ))}
      <EvidenceCard run={run} />
      <Graphs run={run} />
      {(run.answer || run.branch) && (
        <section class="card">
          <h2>
            <span class="grow">Result</span>
            <a href={link(run.id, 'changes')}>See the changes</a>
          </h2>
          {run.answer && <Block text={run.answer} prose />}
          {run.branch && (
            <p class="meta">
              On the branch <Command text={run.branch} />
            </p>
          )}
        </section>
      )}
      {settled.map((decision, at) => (
        <section key={at} class="card">
          <h2>
            <span class="grow">
              Decision in <Text of={decision.phase} />
            </span>
            <Status of={decision.status} />
          </h2>
          <Debate decision={decision} />
        </section>
      ))}
    </>
  );
}
