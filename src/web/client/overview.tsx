/** What a run came to, what it waits for, and its graphs. */
import type { JSX } from 'preact';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { BestOfCard } from './best-of.tsx';
import { Debate } from './debate.tsx';
import { EvidenceCard, Warnings } from './evidence.tsx';
import { Graph } from './graph.tsx';
import { Item } from './item.tsx';
import { AnswerCard, DeliveryCard, Outcome } from './outcome.tsx';
import { Empty, Folded, Status } from './parts.tsx';
import { PlanHistory } from './plan.tsx';
import { Text } from './text.tsx';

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
          <PlanHistory run={run} phase={id} />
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
          {heard ? 'You said' : 'You said, and no agent has heard it yet'}: <Text of={text} />
        </p>
      ))}
      <Outcome run={run} />
      {run.waiting
        .filter(({ item }) => item.kind !== 'halt')
        .map((waiting) => (
          <Item key={waiting.ticket} run={run} waiting={waiting} />
        ))}
      <Warnings warnings={run.warnings} />
      <EvidenceCard evidence={run.evidence} />
      {run.bestOf.map((lineup, at) => (
        <BestOfCard key={at} run={run} lineup={lineup} />
      ))}
      <DeliveryCard run={run} />
      <AnswerCard run={run} />
      <Graphs run={run} />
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
