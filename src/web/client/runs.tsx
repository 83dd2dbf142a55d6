import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { RunRow } from '../../reports/viewer/shapes.ts';
import { cost, counted } from '../../reports/wording.ts';
import { day } from './format.ts';
import { Command, Empty, nameOf, Status } from './parts.tsx';
import { link, replace, startLink } from './route.ts';
import { snapshot } from './source.ts';
import { Text } from './text.tsx';

const PAGE = 100;

/** The log keeps a halt's status until the resume, which would ask for an answer that has been given. */
export function statusOf({ result, readyToResume }: RunRow): string {
  return readyToResume ? 'ready_to_resume' : result;
}

export function RunTags({ run }: { run: RunRow }): JSX.Element {
  return (
    <>
      {snapshot && run.status === 'running' && <span class="tag warn">as of {day(snapshot.writtenAt)}</span>}
      {run.scripted && (
        <span class="tag" title="A script played the model">
          scripted model
        </span>
      )}
    </>
  );
}

function Row({ run }: { run: RunRow }): JSX.Element {
  return (
    <a class="run-row" href={link(run.id)} data-stop>
      <Status of={statusOf(run)} />
      <span class="what">
        <strong class="line">
          <Text of={(run.goal || run.workflow || run.faults[0] || run.id).slice(0, 300)} />
        </strong>
        {run.cause && !run.readyToResume && (
          <span class="line">
            <Text of={run.cause} />
          </span>
        )}
        <span class="meta">
          <code>
            <Text of={run.id} />
          </code>
          <span>
            <Text of={run.workflow} />
          </span>
          <RunTags run={run} />
          {run.waiting.length > 0 && <span class="tag warn">{run.waiting.length} in the inbox</span>}
        </span>
      </span>
      <span class="when">{day(run.startedAt)}</span>
      <span class="figure">{run.usd === null ? '' : cost(run.usd, run.costUnknown)}</span>
    </a>
  );
}

function describeTotal(runs: readonly RunRow[]): string {
  const usd = runs.reduce((sum, run) => sum + (run.usd ?? 0), 0);
  const unknown = runs.some((run) => run.costUnknown);
  return unknown && usd === 0 ? cost(usd, unknown) : `${cost(usd, unknown)} in all`;
}

export function RunList({ runs, query }: { runs: readonly RunRow[]; query: string }): JSX.Element {
  const [most, setMost] = useState(PAGE);
  if (runs.length === 0)
    return (
      <Empty title="There are no runs here yet">
        <p>
          <a href={startLink()}>Start a goal here</a> or in a terminal, and it appears on this page as it goes.
        </p>
        <Command text={'harnessie do "YOUR GOAL"'} />
        <p>For another folder's runs, start the viewer there.</p>
      </Empty>
    );
  const wanted = query.trim().toLowerCase();
  const found = runs.filter((run) =>
    `${run.id} ${run.goal ?? ''} ${run.workflow ?? ''} ${nameOf(statusOf(run))}`.toLowerCase().includes(wanted),
  );
  const find = (text: string): void => replace(`#/?${new URLSearchParams({ find: text })}`);
  return (
    <>
      <div class="heading">
        <div class="grow">
          <h1>Runs</h1>
          <p class="meta">
            {counted(runs.length, 'run')}, {describeTotal(runs)}
          </p>
        </div>
        <input
          type="search"
          data-key="/"
          aria-label="Filter runs"
          placeholder="Filter by goal, id or status"
          value={query}
          onInput={(event) => find(event.currentTarget.value)}
        />
      </div>
      <div class="card flush">
        {found.slice(0, most).map((run) => (
          <Row key={run.id} run={run} />
        ))}
        {found.length === 0 && <Empty title="No run matches the filter" />}
      </div>
      {found.length > most && (
        <button type="button" onClick={() => setMost(most + PAGE)}>
          Show older runs
        </button>
      )}
    </>
  );
}
