/** A run's heading and tabs. */
import type { JSX } from 'preact';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { Attempts } from './attempts.tsx';
import { RunButtons, RunForms } from './controls.tsx';
import { Changes } from './diff.tsx';
import { day, sentence } from './format.ts';
import { Overview } from './overview.tsx';
import { Failure, Pending, Status } from './parts.tsx';
import { link, type Route, TABS } from './route.ts';
import { RunTags, statusOf } from './runs.tsx';
import { useLive } from './source.ts';
import { describeSpent, Spend } from './spend.tsx';
import { Text } from './text.tsx';
import { Timeline } from './timeline.tsx';

const TITLE_CHARACTERS = 140;

export function RunPage({ id, route: { tab, query } }: { id: string; route: Route }): JSX.Element {
  const { data: run, error } = useLive<ShownRun>(id);
  if (!run) return <Pending error={error} />;
  const goal = run.goal?.trim() || run.workflow || id;
  const title = goal.length > TITLE_CHARACTERS ? `${goal.slice(0, TITLE_CHARACTERS)}…` : goal;
  const broken = `This run's record fails its audit, so nothing below can be trusted.\n${run.faults.join('\n')}`;
  return (
    <>
      {error && <Failure error={error} />}
      <div class="heading">
        <div class="grow">
          <h1>
            <Text of={title} />
          </h1>
          <p class="meta">
            <span role="status">
              <Status of={statusOf(run)} />
            </span>
            <code>
              <Text of={id} />
            </code>
            <span>
              <Text of={run.workflow} />
            </span>
            <span>{day(run.startedAt)}</span>
            <span>{describeSpent(run.spend, run.costUnknown)}</span>
            <RunTags run={run} />
            {run.legacy && <span class="tag">Harnessie 1.1</span>}
          </p>
        </div>
        <RunButtons run={run} />
      </div>
      {run.faults.length > 0 && <Failure error={{ message: broken, next: `harnessie audit ${id}` }} />}
      <RunForms run={run} />
      <nav class="tabs" aria-label="This run">
        {TABS.map((each, at) => (
          <a key={each} href={link(id, each)} data-key={at + 1} aria-current={each === tab ? 'page' : undefined}>
            {sentence(each)}
          </a>
        ))}
      </nav>
      {tab === 'overview' && <Overview run={run} showGoal={title !== goal} />}
      {tab === 'attempts' && <Attempts run={run} query={query} />}
      {tab === 'changes' && run.legacy && (
        <p class="muted">Of a run by Harnessie 1.1, only staged work can be shown.</p>
      )}
      {tab === 'changes' && <Changes run={id} version={versionOf(run)} />}
      {tab === 'spend' && <Spend spend={run.spend} costUnknown={run.costUnknown} />}
      {tab === 'timeline' && <Timeline run={run} query={query} />}
    </>
  );
}

/** The run's diff reads the whole log, so it is drawn again only when the branch, an attempt or a node moves on. */
function versionOf({ status, tip, nodes, attempts }: ShownRun): string {
  return `${status} ${tip} ${nodes.map((node) => node.status)} ${attempts.map(({ outcome, checks }) => `${outcome}${checks}`)}`;
}
