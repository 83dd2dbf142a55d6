import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { GraphNode, ShownRun } from '../../reports/viewer/shapes.ts';
import { counted, dollars } from '../../reports/wording.ts';
import { layOut, NODE_HEIGHT, NODE_WIDTH } from './layout.ts';
import { nameOf, Status, toneOf } from './parts.tsx';
import { link } from './route.ts';
import { Text } from './text.tsx';

const MOST_PIPS = 6;
const TITLE_LINE = 18;

function Facts({ run, node }: { run: ShownRun; node: GraphNode }): JSX.Element {
  const attempts = run.attempts.filter((each) => each.node === node.id || each.node.startsWith(`${node.id}/`));
  const packets = run.nodes.filter(({ kind, phase }) => kind === 'packet' && phase === node.id).length;
  const judged = attempts.filter((each) => each.node === node.id && (each.outcome !== 'done' || each.contender));
  const usd = attempts.reduce((sum, attempt) => sum + attempt.usd, 0);
  const model = attempts.findLast((attempt) => attempt.model)?.model;
  return (
    <>
      <span class="node-title">
        <strong class="grow">
          <Text of={node.title} />
        </strong>
        {usd > 0 && <span class="figure">{run.costUnknown ? `≥ ${dollars(usd)}` : dollars(usd)}</span>}
      </span>
      <span class="node-line">
        <Status of={node.status} />
        <span class="grow" />
        {judged.slice(-MOST_PIPS).map(({ number, title, outcome }) => (
          <i key={number} class={`pip ${toneOf(outcome)}`} title={`${title}: ${nameOf(outcome)}`} />
        ))}
      </span>
      <span class="node-line">
        <span class="line grow">
          <Text of={model} />
        </span>
        {judged.length > 0 && <span>{counted(judged.length, 'attempt')}</span>}
        {packets > 0 && <span>{counted(packets, 'packet')}</span>}
      </span>
    </>
  );
}

/** Titles wrap, and every node is as tall as the longest needs. */
function useNodeHeight(box: RefObject<HTMLElement | null>, run: ShownRun): number {
  const [tallest, setTallest] = useState(TITLE_LINE);
  useLayoutEffect(() => {
    const titles = [...(box.current?.querySelectorAll<HTMLElement>('.node-title') ?? [])];
    const measure = (): void => setTallest(Math.max(TITLE_LINE, ...titles.map((title) => title.offsetHeight)));
    measure();
    addEventListener('resize', measure);
    return (): void => removeEventListener('resize', measure);
  }, [run]);
  return NODE_HEIGHT + tallest - TITLE_LINE;
}

/** Nodes are links laid over a drawing of the edges. A phone gets them as a list, each with what it follows. */
export function Graph({ run, nodes }: { run: ShownRun; nodes: readonly GraphNode[] }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const nodeHeight = useNodeHeight(box, run);
  const { width, height, places, edges } = useMemo(() => layOut(nodes, nodeHeight), [run, nodeHeight]);
  const [near, setNear] = useState<string | undefined>(undefined);
  const titleOf = (id: string): string => nodes.find((node) => node.id === id)?.title ?? id;
  return (
    <div ref={box} class="graph">
      <div style={{ '--width': `${width}px`, '--height': `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ from, to, path }) => (
            <path key={`${from}>${to}`} d={path} class={near === from || near === to ? 'near' : ''} />
          ))}
        </svg>
        {nodes.map((node) => {
          const { x = 0, y = 0 } = places.get(node.id) ?? {};
          const after = node.needs.map(titleOf).join(', ');
          return (
            <a
              key={node.id}
              class={`node ${node.status === 'not_reached' ? 'later' : toneOf(node.status)}`}
              href={link(run.id, 'attempts', { node: node.id })}
              title={after ? `${node.title}, after ${after}` : node.title}
              data-stop
              style={{ left: `${x}px`, top: `${y}px`, '--width': `${NODE_WIDTH}px`, '--height': `${nodeHeight}px` }}
              onMouseEnter={() => setNear(node.id)}
              onFocus={() => setNear(node.id)}
              onMouseLeave={() => setNear(undefined)}
              onBlur={() => setNear(undefined)}
            >
              <Facts run={run} node={node} />
              {after && (
                <span class="after">
                  <Text of={`After ${after}`} />
                </span>
              )}
            </a>
          );
        })}
      </div>
    </div>
  );
}
