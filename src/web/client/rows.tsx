/** A list of any length. Only the rows in view are in the document. */
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** As in the style sheet. */
const ROW_HEIGHT = 32;
/** Browsers cannot scroll much further. Past it, a pixel of scroll moves the rows by more than a pixel. */
const MOST_HEIGHT = 15_000_000;
const SPARE_ROWS = 6;

interface RowsProps {
  readonly label: string;
  readonly count: number;
  /** -1 for none. */
  readonly chosen: number;
  /** Keeps the last row in view while rows arrive, until the reader scrolls away. */
  readonly follow: boolean;
  choose(at: number): void;
  draw(at: number): JSX.Element;
}

export function Rows({ label, count, chosen, follow, choose, draw }: RowsProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const [scrolled, setScrolled] = useState(0);
  const [view, setView] = useState(innerHeight);
  const height = Math.min(count * ROW_HEIGHT, MOST_HEIGHT);
  const scale = height > view ? (count * ROW_HEIGHT - view) / (height - view) : 1;
  const scroll = Math.max(0, Math.min(scrolled, height - view));
  const first = Math.max(0, Math.floor((scroll * scale) / ROW_HEIGHT) - SPARE_ROWS);
  const shown = Math.max(0, Math.min(count - first, Math.ceil(view / ROW_HEIGHT) + 2 * SPARE_ROWS));

  useLayoutEffect(() => {
    const watcher = new ResizeObserver(() => setView(box.current?.clientHeight ?? 0));
    watcher.observe(box.current as Element);
    return (): void => watcher.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (chosen < 0 || !box.current) return;
    const { scrollTop, clientHeight } = box.current;
    const offset = chosen * ROW_HEIGHT - scrollTop * scale;
    if (offset < 0 || offset + ROW_HEIGHT > clientHeight)
      box.current.scrollTop = (chosen * ROW_HEIGHT - clientHeight / 2) / scale;
  }, [chosen]);
  useLayoutEffect(() => {
    if (follow && chosen < 0 && isAtEnd.current) box.current?.scrollTo(0, height);
  }, [count]);
  useEffect(() => {
    const events = new AbortController();
    addEventListener(
      'keydown',
      (event) => {
        const isInside = event.target === box.current;
        const isTyping = (event.target as Element).matches('input[type=search], select, dialog *');
        if (isTyping || event.ctrlKey || event.metaKey || event.altKey || (!isInside && !/^[jk]$/.test(event.key)))
          return;
        const page = Math.floor(view / ROW_HEIGHT);
        const move = {
          j: 1,
          k: -1,
          ArrowDown: 1,
          ArrowUp: -1,
          PageDown: page,
          PageUp: -page,
          Home: -count,
          End: count,
        }[event.key];
        if (move === undefined || count === 0) return;
        event.preventDefault();
        box.current?.focus({ preventScroll: true });
        const from = chosen < 0 ? Math.ceil((scroll * scale) / ROW_HEIGHT) - 1 : chosen;
        choose(Math.max(0, Math.min(count - 1, from + move)));
      },
      { signal: events.signal },
    );
    return (): void => events.abort();
  });

  function onScroll(): void {
    const top = box.current?.scrollTop ?? 0;
    isAtEnd.current = top + view >= height - ROW_HEIGHT;
    setScrolled(top);
  }
  return (
    <div
      ref={box}
      class="rows"
      role="listbox"
      aria-label={label}
      aria-activedescendant={chosen < 0 ? undefined : `row-${chosen}`}
      tabIndex={0}
      onScroll={onScroll}
    >
      <div style={{ height: `${height}px` }}>
        <div style={{ transform: `translateY(${scroll + first * ROW_HEIGHT - scroll * scale}px)` }}>
          {Array.from({ length: shown }, (_, at) => first + at).map((at) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus and takes the keys
            <div
              key={at}
              id={`row-${at}`}
              role="option"
              aria-selected={at === chosen}
              aria-setsize={count}
              aria-posinset={at + 1}
              onClick={() => choose(at)}
            >
              {draw(at)}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
