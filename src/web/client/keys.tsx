/** A key presses the element that names it in `data-key`. None of them starts, stops, approves or resumes anything. */
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { snapshot } from './source.ts';

const KEYS = [
  ...(snapshot
    ? []
    : [
        ['r', 'Runs'],
        ['i', 'Inbox'],
        ['n', 'New goal'],
      ]),
  ['1 to 5', 'The tabs of a run'],
  ['j, k', 'Next and previous run, node, step, file or event'],
  ['Enter', 'Open it'],
  ['/', 'Filter'],
  ['t', 'Light or dark'],
  ['?', 'This list'],
];

function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (
    event.defaultPrevented ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    document.querySelector('dialog[open]')
  )
    return;
  if (target instanceof HTMLElement && target.matches('input:not([type=checkbox]), textarea, select')) {
    if (key === 'Escape') target.blur();
    return;
  }
  const named = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (named) {
    event.preventDefault();
    named.focus({ preventScroll: !named.matches('input') });
    named.click();
  } else if (key === 'j' || key === 'k') {
    const stops = [...document.querySelectorAll<HTMLElement>('[data-stop]')];
    const at = stops.indexOf(document.activeElement as HTMLElement);
    const step = key === 'j' ? 1 : -1;
    stops[at < 0 ? 0 : at + step]?.focus();
  }
}

export function Keys(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => addEventListener('keydown', onKey), []);
  return (
    <>
      <button
        type="button"
        class="icon"
        data-key="?"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts"
        onClick={() => dialog.current?.showModal()}
      >
        ?
      </button>
      <dialog ref={dialog} aria-label="Keyboard shortcuts">
        <h2>Keyboard</h2>
        <dl>
          {KEYS.map(([keys, what]) => (
            <div key={keys}>
              <dt>
                <kbd>{keys}</kbd>
              </dt>
              <dd>{what}</dd>
            </div>
          ))}
        </dl>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}
