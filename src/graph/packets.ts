/** The graph of a plan. A need that the plan does not hold is a packet that passed earlier, and orders nothing. */
import type { Packet } from '../core/plan.ts';

type Node = Pick<Packet, 'id' | 'needs'>;

/** Each packet after all that it needs, and otherwise as submitted. Packets on or behind a cycle are left out. */
export function inOrder<P extends Node>(packets: readonly P[]): P[] {
  const waiting = new Map(packets.map((packet) => [packet.id, packet]));
  const ordered: P[] = [];
  for (let size = -1; size !== waiting.size; ) {
    size = waiting.size;
    for (const packet of waiting.values()) {
      if (packet.needs.some((need) => waiting.has(need))) continue;
      ordered.push(packet);
      waiting.delete(packet.id);
    }
  }
  return ordered;
}

/** For each packet, all that it needs, directly or through others. */
export function ancestorsOf(packets: readonly Node[]): Map<string, Set<string>> {
  const ancestors = new Map<string, Set<string>>();
  for (const { id, needs } of inOrder(packets)) {
    ancestors.set(id, new Set(needs.flatMap((need) => [need, ...(ancestors.get(need) ?? [])])));
  }
  return ancestors;
}

/** The ids around one cycle, with the first repeated at the end. */
export function findCycle(packets: readonly Node[]): string[] | undefined {
  const stuck = new Map(packets.map((packet) => [packet.id, packet]));
  for (const { id } of inOrder(packets)) stuck.delete(id);
  const path: string[] = [];
  for (let [id] = stuck.keys(); id !== undefined; id = stuck.get(id)?.needs.find((need) => stuck.has(need))) {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    path.push(id);
  }
  return undefined;
}
