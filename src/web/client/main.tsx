import { type JSX, render } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import type { RunRow } from '../../reports/viewer/shapes.ts';
import { Toast } from './actions.tsx';
import { InboxPage } from './inbox.tsx';
import { Keys } from './keys.tsx';
import { Failure, Pending } from './parts.tsx';
import { type Route, startLink, useRoute } from './route.ts';
import { RunPage } from './run.tsx';
import { RunList } from './runs.tsx';
import { type Loaded, snapshot, useLive } from './source.ts';
import { StartPage } from './start.tsx';
import { holdMovedButtons } from './steady.ts';
import { ThemeButton } from './theme.tsx';

const TITLES = new Map([
  ['inbox', 'Inbox'],
  ['new', 'New goal'],
]);

function Bar({ route, waiting }: { route: Route; waiting?: number }): JSX.Element {
  const current = (isHere: boolean): 'page' | undefined => (isHere ? 'page' : undefined);
  return (
    <header class="bar">
      <button type="button" class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the content
      </button>
      <a class="brand" href="#/">
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <rect width="16" height="16" rx="4" />
          <path d="M5 4v8M11 4v8M5 8h6" />
        </svg>
        <span>Harnessie</span>
      </a>
      {snapshot ? (
        <span class="tag">Read-only report</span>
      ) : (
        <nav aria-label="Main">
          <a href="#/" data-key="r" aria-current={current(!TITLES.has(route.page))}>
            Runs
          </a>
          <a href="#/inbox" data-key="i" aria-current={current(route.page === 'inbox')}>
            Inbox {waiting ? <span class="count">{waiting}</span> : null}
          </a>
          <a href={startLink()} data-key="n" aria-current={current(route.page === 'new')}>
            New goal
          </a>
        </nav>
      )}
      <span class="grow" />
      <ThemeButton />
      <Keys />
    </header>
  );
}

function Page({ route, runs = {} }: { route: Route; runs?: Loaded<RunRow[]> }): JSX.Element {
  const [crash, reset] = useErrorBoundary();
  useEffect(reset, [route]);
  if (crash)
    return (
      <Failure
        error={{ message: `This view could not be drawn: ${crash}`, next: `harnessie audit ${route.run ?? 'RUN_ID'}` }}
      />
    );
  if (route.run !== undefined) return <RunPage key={route.run} id={route.run} route={route} />;
  if (route.page === 'new') return <StartPage key={route.query.from} from={route.query.from || undefined} />;
  if (!runs.data) return <Pending error={runs.error} />;
  return (
    <>
      {runs.error && <Failure error={runs.error} />}
      {route.page === 'inbox' ? (
        <InboxPage runs={runs.data} />
      ) : (
        <RunList runs={runs.data} query={route.query.find ?? ''} />
      )}
    </>
  );
}

function Frame({ route, runs }: { route: Route; runs?: Loaded<RunRow[]> }): JSX.Element {
  const waiting = runs?.data?.reduce((sum, run) => sum + run.waiting.length, 0);
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${route.run ?? TITLES.get(route.page) ?? 'Runs'} · Harnessie`;
  }, [waiting, route.run, route.page]);
  useLayoutEffect(() => {
    if (!route.query.step) scrollTo(0, 0);
  }, [route.run, route.page, route.query.attempt]);
  return (
    <>
      <Bar route={route} waiting={waiting} />
      <main tabIndex={-1}>
        <Page route={route} runs={runs} />
      </main>
      <Toast runs={runs?.data} />
    </>
  );
}

function Served(): JSX.Element {
  return <Frame route={useRoute()} runs={useLive(undefined)} />;
}

function Saved(): JSX.Element {
  return <Frame route={useRoute()} />;
}

holdMovedButtons();
render(snapshot ? <Saved /> : <Served />, document.getElementById('app') as HTMLElement);
