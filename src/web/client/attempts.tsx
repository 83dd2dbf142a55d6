/** A run's attempts down the side, and one of them in full. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { AttemptSummary } from '../../reports/attempts.ts';
import { type GraphNode, type ShownRun, STEPS_PER_PAGE, type StepPage } from '../../reports/viewer/shapes.ts';
import { cost, counted, grouped } from '../../reports/wording.ts';
import { Changes } from './diff.tsx';
import { Caution, Empty, Folded, Mark, Pending, Status } from './parts.tsx';
import { link, numberIn, type Route } from './route.ts';
import { useAnswer } from './source.ts';
import { Step } from './steps.tsx';
import { Text } from './text.tsx';

function Outline({ run, current }: { run: ShownRun; current?: AttemptSummary }): JSX.Element {
  const box = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const row = box.current?.querySelector<HTMLElement>('[aria-current]');
    if (row) box.current?.scrollTo(0, row.offsetTop - box.current.clientHeight / 2);
  }, [current?.number]);
  // A workflow that was replaced on resume can leave attempts whose node is gone.
  const ids = new Set([...run.nodes.map(({ id }) => id), ...run.attempts.map(({ node }) => node)]);
  return (
    <nav ref={box} class="outline" aria-label="Attempts">
      {[...ids].map((id) => {
        const { kind = 'packet', title = id, status = 'superseded' } = run.nodes.find((node) => node.id === id) ?? {};
        return (
          <div key={id} class={kind === 'phase' ? 'phase' : 'part'}>
            <a class="head" href={link(run.id, 'attempts', { node: id })}>
              <Mark status={status} />
              <span class="line">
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
                  <span class="line grow">
                    <Text of={name} />
                  </span>
                  {outcome !== 'done' && <Mark status={outcome} />}
                </a>
              ))}
          </div>
        );
      })}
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
  const { number, title, outcome, model, usd, steps, checks, verdict } = attempt;
  const to = (more: object): string => link(run.id, 'attempts', { attempt: number + 1, ...more });
  const isDiff = query.show === 'diff';
  return (
    <>
      <h2>
        <span class="grow">
          <Text of={`${node?.title ?? attempt.node} · ${title}`} />
        </span>
        <Status of={outcome} />
      </h2>
      <p class="meta">
        <span>
          <Text of={model} />
        </span>
        <span>{counted(steps, 'step')}</span>
        {!run.legacy && <span>{cost(usd, run.costUnknown)}</span>}
      </p>
      <Folded title="The packet's task" text={node?.task} />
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
  const attempt = query.attempt ? run.attempts[(numberIn(query.attempt) ?? 0) - 1] : within.at(-1);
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
