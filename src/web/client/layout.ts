/** Lays a graph out in columns, each node to the right of all that it needs. Pure. */

export const NODE_WIDTH = 196;
/** Of a node whose title takes one line. */
export const NODE_HEIGHT = 84;
const COLUMN_GAP = 46;
const ROW_GAP = 16;

interface Node {
  readonly id: string;
  readonly needs: readonly string[];
}

/** A node, or a lane that takes an edge past a column, so that no edge runs behind a node. */
interface Slot {
  readonly id?: string;
  readonly before: Slot[];
  readonly column: number;
  middle: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly places: ReadonlyMap<string, { x: number; y: number }>;
  readonly edges: readonly { from: string; to: string; path: string }[];
}

export function layOut(nodes: readonly Node[], nodeHeight = NODE_HEIGHT): Layout {
  const needs = new Map(nodes.map((node) => [node.id, node.needs]));
  const columns: Slot[][] = [];
  const slots = new Map<string, Slot>();
  const entered = new Set<string>();
  const routes: { from: string; to: string; via: Slot[] }[] = [];
  function add(slot: Slot): Slot {
    columns[slot.column] = [...(columns[slot.column] ?? []), slot];
    return slot;
  }
  // A need that is unknown, or that closes a cycle, draws no edge.
  function place(id: string): Slot | undefined {
    if (entered.has(id) || !needs.has(id)) return slots.get(id);
    entered.add(id);
    const sources = [...new Set(needs.get(id))].flatMap((need) => place(need) ?? []);
    const slot = add({ id, before: [], column: Math.max(-1, ...sources.map(({ column }) => column)) + 1, middle: 0 });
    for (const source of sources) {
      const via = [source];
      for (let column = source.column + 1; column < slot.column; column++)
        via.push(add({ before: via.slice(-1), column, middle: 0 }));
      slot.before.push(...via.slice(-1));
      routes.push({ from: source.id ?? '', to: id, via: [...via, slot] });
    }
    slots.set(id, slot);
    return slot;
  }
  for (const { id } of nodes) place(id);
  const height = stack(columns, nodeHeight);
  return {
    width: Math.max(0, leftOf(columns.length) - COLUMN_GAP),
    height,
    places: new Map(
      [...slots].map(([id, { column, middle }]) => [id, { x: leftOf(column), y: middle - nodeHeight / 2 }]),
    ),
    edges: routes.map(({ from, to, via }) => ({ from, to, path: drawEdge(via) })),
  };
}

function leftOf(column: number): number {
  return column * (NODE_WIDTH + COLUMN_GAP);
}

/** Centres each column, with its slots in the order of what they follow. Gives the height. */
function stack(columns: readonly Slot[][], nodeHeight: number): number {
  const sizeOf = ({ id }: Slot): number => (id === undefined ? 0 : nodeHeight);
  const heightOf = (column: Slot[]): number => column.reduce((sum, slot) => sum + sizeOf(slot) + ROW_GAP, -ROW_GAP);
  const pull = ({ before }: Slot): number => before.reduce((sum, { middle }) => sum + middle / before.length, 0);
  const height = Math.max(0, ...columns.map(heightOf));
  for (const column of columns) {
    let top = (height - heightOf(column)) / 2;
    for (const slot of column.toSorted((a, b) => pull(a) - pull(b))) {
      slot.middle = top + sizeOf(slot) / 2;
      top += sizeOf(slot) + ROW_GAP;
    }
  }
  return height;
}

function drawEdge(via: readonly Slot[]): string {
  return via
    .map(({ column, middle: y, id }, at) => {
      const x = leftOf(column);
      if (at === 0) return `M${x + NODE_WIDTH} ${y}`;
      const bend = x - COLUMN_GAP / 2 - 4;
      return `C${bend} ${via[at - 1]?.middle} ${bend} ${y} ${x - 8} ${y}${id === undefined ? `H${x + NODE_WIDTH}` : `H${x - 1}m-5 -4l5 4l-5 4`}`;
    })
    .join('');
}
