import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { RunRow } from '../../reports/viewer/shapes.ts';
import { counted } from '../../reports/wording.ts';
import { ResumeButton } from './actions.tsx';
import { RaiseForm } from './controls.tsx';
import { Item } from './item.tsx';
import { Caution, Empty, Status } from './parts.tsx';
import { link } from './route.ts';
import { statusOf } from './runs.tsx';
import { Text } from './text.tsx';

function RunItems({ run }: { run: RunRow }): JSX.Element {
  const isAnswered = run.waiting.length === 0;
  return (
    <section class="run-items">
      <div class="meta">
        <a class="line" href={link(run.id)} data-stop>
          <Text of={(run.goal || run.workflow || run.id).slice(0, 200)} />
        </a>
        <code>
          <Text of={run.id} />
        </code>
        <Status of={statusOf(run)} />
      </div>
      {run.waiting.map((waiting) => (
        <Item key={waiting.ticket} run={run} waiting={waiting} />
      ))}
      {run.raise && <RaiseForm run={run} raise={run.raise} />}
      {isAnswered && (
        <div class="card buttons">
          <span class="grow">Nothing in this run waits for an answer.</span>
          {run.resumable && <ResumeButton id={run.id} primary />}
        </div>
      )}
    </section>
  );
}

function describeWaiting(items: number, ready: number): string {
  const toResume = `${counted(ready, 'run')} to resume`;
  if (items === 0) return ready > 0 ? `${toResume}.` : 'No item waits for you.';
  return `${counted(items, 'item')} for you${ready > 0 ? `, and ${toResume}` : ''}. Each answer goes into its run's log.`;
}

export function InboxPage({ runs }: { runs: readonly RunRow[] }): JSX.Element {
  // A run that is resumed from here stays on the page, to show what comes of it.
  const seen = useRef(new Set<string>()).current;
  for (const { id, waiting, readyToResume } of runs) if (waiting.length > 0 || readyToResume) seen.add(id);
  const listed = runs.filter(({ id, faults }) => seen.has(id) && faults.length === 0);
  const count = runs.reduce((sum, { waiting }) => sum + waiting.length, 0);
  const ready = listed.filter(({ readyToResume }) => readyToResume).length;
  return (
    <>
      <div class="heading">
        <div>
          <h1>Inbox</h1>
          {listed.length > 0 && <p class="meta">{describeWaiting(count, ready)}</p>}
        </div>
      </div>
      {runs
        .filter(({ faults }) => faults.length > 0)
        .map(({ id, faults }) => (
          <Caution key={id} text={`Nothing is offered from ${id}, whose record cannot be trusted: ${faults[0]}`} />
        ))}
      {listed.map((run) => (
        <RunItems key={run.id} run={run} />
      ))}
      {listed.length === 0 && (
        <Empty title="Nothing waits for you">
          <p>Halts, questions, approvals, declined tasks, held work and plans, and dissenting panels appear here.</p>
        </Empty>
      )}
    </>
  );
}
