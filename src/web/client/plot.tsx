/** A running total over time. The drawing stretches to its box, and its labels are ordinary text beside it. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { duration } from './format.ts';

/** A ceiling further above the total than this would flatten the line, so it is named and not drawn. */
const HEADROOM = 5;
type Point = readonly [seconds: number, amount: number];

function listTicks(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = ([1, 2, 2.5, 5].find((each) => each * power >= most / 4) ?? 10) * power;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

export function Plot({
  points,
  ceiling,
  show,
}: {
  points: readonly Point[];
  ceiling: number | null;
  show: (amount: number) => string;
}): JSX.Element {
  const [pointer, setPointer] = useState<number | undefined>(undefined);
  const [start = 0] = points[0] ?? [];
  const [end = 0, total = 0] = points.at(-1) ?? [];
  const isNear = ceiling !== null && ceiling <= total * HEADROOM;
  const ticks = listTicks(Math.max(total, isNear ? ceiling : 0));
  const x = (seconds: number): number => (end > start ? ((seconds - start) / (end - start)) * 100 : 100);
  const y = (amount: number): number => 100 - (amount / (ticks.at(-1) ?? 1)) * 100;
  const line = `M0 100${points.map(([seconds, amount]) => `H${x(seconds)}V${y(amount)}`).join('')}`;
  const pointed = pointer === undefined ? undefined : points.findLast(([seconds]) => x(seconds) <= pointer);
  function follow({ clientX, currentTarget }: PointerEvent): void {
    const { left, width } = (currentTarget as HTMLElement).getBoundingClientRect();
    setPointer(((clientX - left) / width) * 100);
  }
  return (
    <figure class="plot">
      <div onPointerMove={follow} onPointerLeave={() => setPointer(undefined)}>
        {ticks.map((tick) => (
          <div key={tick} class="rule" style={{ top: `${y(tick)}%` }}>
            <span>{show(tick)}</span>
          </div>
        ))}
        <svg
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          role="img"
          aria-label={`${show(total)} over ${duration(end - start)}`}
        >
          <path class="area" d={`${line}V100z`} />
          <path class="total" d={line} />
          {pointed && <path class="cursor" d={`M${pointer} 0V100`} />}
        </svg>
        {isNear && (
          <div class="rule ceiling" style={{ top: `${y(ceiling)}%` }}>
            <span>Ceiling {show(ceiling)}</span>
          </div>
        )}
      </div>
      <figcaption>
        <span>Start</span>
        <span>
          {pointed
            ? `${show(pointed[1])} after ${duration(pointed[0] - start)}`
            : ceiling !== null && !isNear && `The ceiling, ${show(ceiling)}, is far above this plot`}
        </span>
        <span>{duration(end - start)}</span>
      </figcaption>
    </figure>
  );
}
