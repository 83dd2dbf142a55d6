/** A run's attempts down the side, and one of them in full. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { AttemptSummary } from '../../reports/attempt-outcome.ts';
import { type GraphNode, type ShownRun, STEPS_PER_PAGE, type StepPage } from '../../reports/viewer/shapes.ts';
import { cost, counted, grouped } from '../../reports/wording.ts';
import { Changes } from './diff.tsx';
import { Caution, Empty, Folded, Mark, Pending, Status } from './parts.tsx';
import { link, numberIn, type Route } from './route.ts';
import { useAnswer } from './source.ts';
import { Step } from './steps.tsx';
import { Block, Text } from './text.tsx';

/** A packet of an earlier plan has attempts and no node, and so has a phase of a workflow that was replaced on resume. */
function listHeads({ nodes, attempts }: ShownRun): Pick<GraphNode, 'id' | 'kind' | 'title' | 'status'>[] {
  const heads: ReturnType<typeof listHeads> = [...nodes];
  for (const { node: id } of attempts) {
    if (heads.some((head) => head.id === id)) continue;
    const plan = heads.findIndex(({ kind, id: own }) => kind === 'plan' && own.split('/')[0] === id.split('/')[0]);
    const next = heads.findIndex((head, at) => plan >= 0 && at > plan && head.status !== 'superseded');
    heads.splice(next < 0 ? heads.length : next, 0, { id, kind: 'packet', title: titleOf(id), status: 'superseded' });
  }
  return heads;
}

function titleOf(node: string): string {
  return node.slice(node.indexOf('/') + 1);
}

function Outline({ run, current }: { run: ShownRun; current?: AttemptSummary }): JSX.Element {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const row = box.current?.querySelector<HTMLElement>('[aria-current]');
    if (row) box.current?.scrollTo(0, row.offsetTop - box.current.clientHeight / 2);
  }, [current?.number]);
  return (
    <nav ref={box} class="outline" aria-label="Attempts">
      {listHeads(run).map(({ id, kind, title, status }) => (
        <div key={id} class={kind === 'phase' ? 'phase' : 'part'}>
          <a class="head" href={link(run.id, 'attempts', { node: id })}>
            <Mark status={status} />
            <span>
              <Text of={title} />
            </span>
          </a>
          {run.attempts
            .filter(({ node }) => node === id)
            .map(({ number, title: name, outcome }) => (
              <a
                key={number}
                href={link(run.id, 'attempts', { attempt: number + 1 })}
                aria-current={number === current?.number ? 'page' : undefined}
              >
                <span class="grow">
                  <Text of={name} />
                </span>
                {outcome !== 'done' && <Mark status={outcome} />}
              </a>
            ))}
        </div>
      ))}
    </nav>
  );
}

/** `step` counts from 1, as in the address. */
function Conversation({ run, attempt, step }: { run: ShownRun; attempt: AttemptSummary; step?: number }): JSX.Element {
  const { number, steps } = attempt;
  const last = Math.max(0, Math.ceil(steps / STEPS_PER_PAGE) - 1);
  const page = Math.min(last, Math.floor(((step || 1) - 1) / STEPS_PER_PAGE));
  const first = page * STEPS_PER_PAGE + 1;
  const end = Math.min(steps, first + STEPS_PER_PAGE - 1);
  const { data, error } = useAnswer<StepPage>(run.id, `/steps/${number}/${page}`, `${run.reading} ${end}`);
  const to = (place: number): string => link(run.id, 'attempts', { attempt: number + 1, step: place });
  if (!data) return <Pending error={error} />;
  const pager = last > 0 && (
    <nav class="pager" aria-label="Pages of steps">
      <span class="grow">{`Steps ${grouped(first)} to ${grouped(end)} of ${grouped(steps)}`}</span>
      {page > 0 && <a href={to(1)}>First</a>}
      {page > 0 && <a href={to(first - STEPS_PER_PAGE)}>Earlier</a>}
      {page < last && <a href={to(end + 1)}>Later</a>}
      {page < last && <a href={to(steps)}>Last</a>}
    </nav>
  );
  return (
    <>
      {data.caution && <Caution text={data.caution} />}
      {pager}
      <ol class="steps">
        {data.steps.map((body, at) => (
          <Step key={body.event} body={body} place={first + at} href={to(first + at)} chosen={first + at === step} />
        ))}
      </ol>
      {pager}
      {attempt.outcome === 'running' && page === last && <output class="loading">Working…</output>}
    </>
  );
}

function Attempt({
  run,
  attempt,
  node,
  query,
}: {
  run: ShownRun;
  attempt: AttemptSummary;
  node?: GraphNode;
  query: Route['query'];
}): JSX.Element {
  const { number, title, outcome, cause, program, model, usd, steps, checks, verdict } = attempt;
  const to = (more: object): string => link(run.id, 'attempts', { attempt: number + 1, ...more });
  // A later plan can give the same name to another task.
  const plan = run.plans.find(({ attempts }) => attempts.includes(number));
  const task = plan?.packets.find(({ packet }) => packet.id === titleOf(attempt.node))?.packet.task ?? node?.task;
  const isDiff = query.show === 'diff';
  return (
    <>
      <h2>
        <span class="grow">
          <Text of={`${node?.title ?? titleOf(attempt.node)} · ${title}`} />
        </span>
        <Status of={outcome} />
      </h2>
      <p class="meta">
        <span>
          <Text of={program ? `${program}, with ${model ?? 'no request'}` : model} />
        </span>
        <span>{counted(steps, 'step')}</span>
        {!run.legacy && <span>{cost(usd, run.costUnknown)}</span>}
      </p>
      {cause && (
        <div class="notice warn">
          <Block text={cause} prose />
        </div>
      )}
      <Folded title="The packet's task" text={task} />
      <Folded title={`The latest report of the ${node?.kind}`} text={node?.report} />
      <nav class="switch" aria-label="This attempt">
        <a href={to({})} aria-current={isDiff ? undefined : 'page'}>
          Conversation
        </a>
        <a href={to({ show: 'diff' })} aria-current={isDiff ? 'page' : undefined}>
          Diff
        </a>
        <span class="grow" />
        {checks !== undefined && <a href={to({ step: checks + 1 })}>Checks</a>}
        {verdict !== undefined && <a href={to({ step: verdict + 1 })}>Verdict</a>}
      </nav>
      {isDiff ? (
        <Changes run={run.id} attempt={number} version={`${run.reading} ${steps}`} />
      ) : (
        <Conversation run={run} attempt={attempt} step={numberIn(query.step)} />
      )}
    </>
  );
}

export function Attempts({ run, query }: { run: ShownRun; query: Route['query'] }): JSX.Element {
  const within = run.attempts.filter(
    ({ node }) => !query.node || node === query.node || node.startsWith(`${query.node}/`),
  );
  // What was run on the old code says least about the work.
  const latest = within.findLast(({ kind }) => kind !== 'baseline' && kind !== 'new_tests') ?? within.at(-1);
  const attempt = query.attempt ? run.attempts[(numberIn(query.attempt) ?? 0) - 1] : latest;
  const node = run.nodes.find(({ id }) => id === (attempt?.node ?? query.node));
  return (
    <div class="split">
      <Outline run={run} current={attempt} />
      <section class="card" key={attempt?.number}>
        {attempt ? (
          <Attempt run={run} attempt={attempt} node={node} query={query} />
        ) : (
          <>
            <Empty title={query.attempt ? 'This run has no such attempt' : 'No attempt has been made here'} />
            <Folded title="The packet's task" text={node?.task} />
            <Folded title="The report" text={node?.report} />
          </>
        )}
      </section>
    </div>
  );
}
