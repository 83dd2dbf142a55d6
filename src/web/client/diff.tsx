import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { DiffView } from '../../reports/viewer/shapes.ts';
import { counted, grouped } from '../../reports/wording.ts';
import { sentence } from './format.ts';
import { Caution, Empty, Pending } from './parts.tsx';
import { parsePatch } from './patch-lines.ts';
import { useAnswer } from './source.ts';
import { Text } from './text.tsx';

const OPEN_FILES = 20;
const FILES_AT_ONCE = 300;
const LINES_AT_ONCE = 500;
const UNJUDGED = ['not_landed', 'carried', 'not_verified', 'rewritten'];
const SIGNS = { added: '+', removed: '−', same: '', note: '' };

export function Lines({ patch }: { patch: string }): JSX.Element {
  const lines = useMemo(() => parsePatch(patch), [patch]);
  const [most, setMost] = useState(LINES_AT_ONCE);
  return (
    <>
      <table class="patch">
        <tbody>
          {lines.slice(0, most).map(({ type, text, before, after }, at) => (
            <tr key={at} class={type}>
              <td>{before}</td>
              <td>{after}</td>
              <td>{SIGNS[type]}</td>
              <td>
                <Text of={text} exact />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > most && (
        <button type="button" class="quiet" onClick={() => setMost(most * 4)}>
          Show more ({counted(lines.length - most, 'line')} left)
        </button>
      )}
    </>
  );
}

function File({ file, startsOpen }: { file: DiffView['files'][number]; startsOpen: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-stop>
        <code class="grow">
          <Text of={file.path} exact />
        </code>
        {file.change !== 'modified' && <span class="tag">{file.change}</span>}
        <span class="figure good">+{grouped(file.added)}</span>
        <span class="figure bad">−{grouped(file.removed)}</span>
      </summary>
      {file.inexact && <Caution text={`Not shown in full: ${file.inexact}.`} />}
      {isOpen && <Lines patch={file.patch} />}
    </details>
  );
}

export function Part({ view: { title, state, caution, files } }: { view: DiffView }): JSX.Element {
  const [most, setMost] = useState(FILES_AT_ONCE);
  return (
    <section class="changes">
      <h3>
        <Text of={title} />
        <span class="muted">{counted(files.length, 'file')}</span>
        {state && <span class={UNJUDGED.includes(state) ? 'tag warn' : 'tag'}>{sentence(state)}</span>}
      </h3>
      {caution && <Caution text={caution} />}
      {files.slice(0, most).map((file, at) => (
        <File key={file.path} file={file} startsOpen={at < OPEN_FILES} />
      ))}
      {files.length > most && (
        <button type="button" onClick={() => setMost(most * 4)}>
          Show more ({counted(files.length - most, 'file')} left)
        </button>
      )}
    </section>
  );
}

/** The whole run's changes, or those of one attempt. */
export function Changes({ run, attempt, version }: { run: string; attempt?: number; version: string }): JSX.Element {
  const { data, error } = useAnswer<DiffView[]>(run, attempt === undefined ? '/diff' : `/diff/${attempt}`, version);
  if (!data || error) return <Pending error={error} />;
  const views = data.filter(({ caution, files }) => caution || files.length > 0);
  const paths = new Set(views.flatMap(({ files }) => files.map(({ path }) => path)));
  if (views.length > 0)
    return (
      <>
        {attempt === undefined && views.length > 1 && <p class="meta">{counted(paths.size, 'file')} in all</p>}
        {views.map((view, at) => (
          <Part key={`${at} ${view.title}`} view={view} />
        ))}
      </>
    );
  return (
    <Empty title="No changes are recorded">
      <p>Only workers change files.</p>
    </Empty>
  );
}
