/** Every event of the log, with filters and the state of the chain. */
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Group } from '../../reports/event-groups.ts';
import type { Fields, ShownRun, TimelineRow } from '../../reports/viewer/shapes.ts';
import { counted, grouped } from '../../reports/wording.ts';
import { useAction } from './actions.tsx';
import { clock } from './format.ts';
import { Caution, Empty, Failure, FieldList, Pending, Status } from './parts.tsx';
import { link, numberIn, type Route, replace } from './route.ts';
import { Rows } from './rows.tsx';
import { get, snapshot, type Trouble, useAnswer } from './source.ts';
import { Text } from './text.tsx';

/** `words` is what the filter searches. */
type Row = TimelineRow & { readonly number: number; readonly words: string };

const FILTERS: [value: Group | '' | 'all' | 'trouble', label: string][] = [
  ['', 'All but bookkeeping'],
  ['all', 'Everything'],
  ['trouble', 'Failures and refusals'],
  ['run', 'Run and phases'],
  ['model', 'Model turns'],
  ['tool', 'Tool calls'],
  ['gate', 'Checks and verdicts'],
  ['guard', 'Guards'],
  ['operator', 'Approvals and decisions'],
  ['routine', 'Bookkeeping'],
];
const SEALS = { closed: 'sealed', open: 'the seal is open', none: 'no seal, so lines cut from its end would not show' };

/** Rows outlive the tab, so coming back to a long log is instant. */
let kept = { reading: '', rows: [] as Row[] };

function useRows({ id, reading, events }: ShownRun): { rows: Row[]; error?: Trouble } {
  const [state, setState] = useState<typeof kept & { error?: Trouble }>(
    kept.reading === reading ? kept : { reading, rows: [] },
  );
  const known = state.reading === reading ? state.rows : [];
  useEffect(() => {
    let isWanted = known.length < events;
    if (isWanted)
      void get<TimelineRow[]>(id, `/timeline/${known.length}`).then(({ data = [], error }) => {
        if (!isWanted) return;
        const more = data.map((row, at) => ({
          ...row,
          number: known.length + at + 1,
          words: `${row.kind} ${row.place} ${row.text}`.toLowerCase(),
        }));
        kept = { reading, rows: known.concat(more) };
        setState({ ...kept, error });
      });
    return (): void => {
      isWanted = false;
    };
  }, [reading, known.length, known.length < events, state.error && events]);
  return state;
}

function Chain({ run: { id, chain, faults, events } }: { run: ShownRun }): JSX.Element {
  const [busy, act] = useAction(id);
  const checked =
    chain.proofs === null ? 'links checked as they arrive' : `${counted(chain.proofs, 'proof')}, ${SEALS[chain.seal]}`;
  return (
    <div class="meta chain">
      <strong>Hash chain</strong>
      <Status of={faults.length > 0 ? 'broken' : 'intact'} />
      <span>{`${counted(events, 'event')}, ${checked}`}</span>
      <code title={chain.sha256}>head {chain.sha256.slice(0, snapshot ? 64 : 12)}</code>
      {!snapshot && chain.proofs !== null && (
        <button type="button" class="quiet" disabled={busy} onClick={() => act('/audit')}>
          Check again
        </button>
      )}
    </div>
  );
}

function Detail({ run, row, close }: { run: ShownRun; row: Row; close: string }): JSX.Element {
  const { data, error } = useAnswer<Fields>(run.id, `/event/${row.number}`, run.reading);
  return (
    <aside class="card detail" aria-label="The chosen event">
      <h2>
        <span class="grow">Event {grouped(row.number)}</span>
        {row.step && (
          <a href={link(run.id, 'attempts', { attempt: row.step[0] + 1, step: row.step[1] + 1 })}>Open the step</a>
        )}
        <a href={close} data-key="Escape">
          Close
        </a>
      </h2>
      {data ? <FieldList fields={data} /> : <Pending error={error} />}
    </aside>
  );
}

function Line({ row }: { row: Row }): JSX.Element {
  return (
    <>
      <span class="figure muted">{row.number}</span>
      <time class="muted">{clock(row.ts)}</time>
      <code class={`line kind ${row.bad ? 'bad' : row.group}`}>
        <Text of={row.kind} />
      </code>
      <span class="line muted where" title={row.place}>
        <Text of={row.place} />
      </span>
      <span class="line">
        <Text of={row.text} />
      </span>
    </>
  );
}

export function Timeline({ run, query }: { run: ShownRun; query: Route['query'] }): JSX.Element {
  const { rows, error } = useRows(run);
  const { only = '', find = '' } = query;
  const to = (change: object): string => link(run.id, 'timeline', { only, find, event: query.event, ...change });
  const found = useMemo(() => {
    const words = find.toLowerCase().split(/\s+/).filter(Boolean);
    const isKind = ({ group, bad }: Row): boolean =>
      only === 'all' || only === group || (only === 'trouble' ? bad === true : only === '' && group !== 'routine');
    return rows.filter((row) => isKind(row) && words.every((word) => row.words.includes(word)));
  }, [rows, only, find]);
  const chosen = rows[(numberIn(query.event) ?? 0) - 1];
  const at = useMemo(() => (chosen ? found.indexOf(chosen) : -1), [found, chosen]);
  const isReading = rows.length < run.events && !error;
  return (
    <>
      <Chain run={run} />
      {error && <Failure error={error} />}
      {query.event && !chosen && !isReading && !error && <Caution text={`This run has no event ${query.event}.`} />}
      <div class="filters">
        <input
          type="search"
          data-key="/"
          aria-label="Filter events"
          placeholder="Filter by kind, phase or text"
          value={find}
          onInput={(event) => replace(to({ find: event.currentTarget.value }))}
        />
        <select
          aria-label="Kinds of event"
          value={only}
          onChange={(event) => replace(to({ only: event.currentTarget.value }))}
        >
          {FILTERS.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <output class="muted">{`${grouped(found.length)} of ${grouped(run.events)}${isReading ? ', reading…' : ''}`}</output>
      </div>
      <div class={chosen ? 'timeline with-detail' : 'timeline'}>
        <div class="card flush">
          {found.length === 0 && !isReading ? (
            <Empty title="No event matches the filters">
              <a href={to({ only: 'all', find: '' })}>Show everything</a>
            </Empty>
          ) : (
            <Rows
              label="Events"
              count={found.length}
              chosen={at}
              follow={run.status === 'running'}
              choose={(next) => replace(to({ event: found[next]?.number }))}
              draw={(next) => <Line row={found[next] as Row} />}
            />
          )}
        </div>
        {chosen && <Detail run={run} row={chosen} close={to({ event: undefined })} />}
      </div>
    </>
  );
}
