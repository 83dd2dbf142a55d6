/** What became of the packets that ended without a verdict on their own work. */

import type { LoggedEvent } from '../core/events.ts';

/** By `phase/packet`, since it last started. */
export interface HandedOn {
  readonly askedForPaths: Set<string>;
  /** The later packets that were to start from its edits. */
  readonly heirs: Map<string, Set<string>>;
}

export function foldHandedOn({ askedForPaths, heirs }: HandedOn, event: LoggedEvent): void {
  if (event.kind === 'paths_requested') askedForPaths.add(`${event.phase}/${event.packet}`);
  // Of a packet's contenders, only the most promising can be the one that asks.
  if (event.kind === 'contenders_screened' && event.results[0]?.screening !== 'asked_for_paths')
    askedForPaths.delete(`${event.phase}/${event.packet}`);
  if (event.kind === 'packet_start') {
    askedForPaths.delete(`${event.phase}/${event.packet}`);
    heirs.delete(`${event.phase}/${event.packet}`);
  }
  if (event.kind !== 'edits_assigned') return;
  for (const { packet, to } of event.drafts) {
    const name = `${event.phase}/${packet}`;
    if (to !== undefined && to !== packet) heirs.set(name, new Set(heirs.get(name)).add(to));
  }
}
