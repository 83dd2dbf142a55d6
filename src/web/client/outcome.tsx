/** How a run ended, and what to do next. */
import type { JSX } from 'preact';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { Words } from './evidence.tsx';
import { day } from './format.ts';
import { Command } from './parts.tsx';
import { link } from './route.ts';
import { snapshot } from './source.ts';
import { Block, Text } from './text.tsx';

const QUOTED_COMMAND = /(?<=`)harnessie [^`]+(?=`)/g;

function Halt({ run: { halt, next, waiting } }: { run: ShownRun }): JSX.Element | null {
  if (!halt) return null;
  // What halted the run is then shown with its answers, just below.
  const isAsked = waiting.some(({ item }) => item.kind === 'held_work' || (item.kind !== 'halt' && !('ref' in item)));
  return (
    <section class="notice warn" aria-label="Outcome">
      <h2>
        <Text of={halt.summary} />
      </h2>
      {halt.evidence && !isAsked && <Block text={halt.evidence} />}
      <p class="remedy">
        {isAsked && !snapshot && 'You can answer below, or in a terminal. '}
        <Words text={`${halt.remedy.replace(/\.$/, '')}, then:`} commands={halt.remedy.match(QUOTED_COMMAND) ?? []} />
      </p>
      {next && <Command text={next} />}
    </section>
  );
}

/** A page that is served follows a live run, so only a report needs to say that it has moved on. */
export function Outcome({ run }: { run: ShownRun }): JSX.Element | null {
  const { ending, next, status, resumable } = run;
  if (!ending) return <Halt run={run} />;
  if (!resumable && !snapshot) return null;
  const written = snapshot && status === 'running' && day(snapshot.writtenAt);
  return (
    <section class={status === 'interrupted' ? 'notice warn' : 'notice accent'} aria-label="Outcome">
      <h2>
        <Text of={written ? `This report was written on ${written}, while the run was still going.` : ending.cause} />
      </h2>
      <p>{ending.advice}:</p>
      {next && <Command text={next} />}
    </section>
  );
}

export function DeliveryCard({ run: { id, delivery, pullRequest } }: { run: ShownRun }): JSX.Element | null {
  if (!delivery) return null;
  return (
    <section class="card" aria-label="Branch">
      <h2>
        <span class="grow">Branch</span>
        <a href={link(id, 'changes')}>See the changes</a>
      </h2>
      <p>
        <Text of={delivery.text} />
      </p>
      <dl class="fields">
        {delivery.commands.map(({ label, command }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <Command text={command} />
            </dd>
          </div>
        ))}
        {pullRequest && (
          <div>
            <dt>Pull request</dt>
            <dd>
              <Command text={pullRequest} />
            </dd>
          </div>
        )}
      </dl>
    </section>
  );
}

export function AnswerCard({ run: { id, status, answer, delivery } }: { run: ShownRun }): JSX.Element | null {
  if (!answer) return null;
  return (
    <section class="card">
      <h2>
        <span class="grow">{status === 'answered' ? 'Answer' : "The agents' report"}</span>
        {status === 'passed' && !delivery && <a href={link(id, 'changes')}>See the changes</a>}
      </h2>
      <Block text={answer} prose />
    </section>
  );
}
