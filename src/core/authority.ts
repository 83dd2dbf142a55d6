/** The part of a run's state that bounds what may be written: volume used, claims proposed, and staged work. */
import type { LoggedEvent } from './events.ts';

export interface Volume {
  /** Each is a namespace and a path. */
  readonly files: Set<string>;
  edits: number;
  bytes: number;
}

export interface Authority {
  readonly runVolume: Volume;
  readonly phaseVolumes: Map<string, Volume>;
  /** Usage whose step has not finished. It counts against others now, and is dropped if the step is undone. */
  readonly unsettled: Map<string, LoggedEvent<'blast_radius_usage'>>;
  /** The usage of contenders, by fork. It is in no volume. */
  readonly contended: Map<string, LoggedEvent<'blast_radius_usage'>[]>;
  /** By namespace: path to agent. */
  readonly proposedClaims: Map<string, Map<string, string>>;
  /** By phase: the proposal that waits for the operator. */
  readonly proposals: Map<string, LoggedEvent<'maiden_proposed'>>;
  readonly ledgerRewrites: LoggedEvent<'ownership_rewritten'>[];
  readonly approvedFingerprints: Set<string>;
  readonly approvedPhases: Set<string>;
  /** Phases whose latest passed work is in the real workspace, though it was done in a fork. */
  readonly landed: Set<string>;
}

export function noAuthority(): Authority {
  return {
    runVolume: noVolume(),
    phaseVolumes: new Map(),
    unsettled: new Map(),
    contended: new Map(),
    proposedClaims: new Map(),
    proposals: new Map(),
    ledgerRewrites: [],
    approvedFingerprints: new Set(),
    approvedPhases: new Set(),
    landed: new Set(),
  };
}

export function noVolume(): Volume {
  return { files: new Set(), edits: 0, bytes: 0 };
}

export function fileKey(namespace: string, path: string): string {
  return `${namespace}\0${path}`;
}

export function foldAuthority(authority: Authority, event: LoggedEvent): void {
  foldVolume(authority, event);
  switch (event.kind) {
    case 'ownership_proposed': {
      const claims = authority.proposedClaims.get(event.namespace ?? '') ?? new Map<string, string>();
      authority.proposedClaims.set(event.namespace ?? '', claims.set(event.path, event.agent));
      break;
    }
    case 'ownership_rewritten':
      authority.ledgerRewrites.push(event);
      break;
    case 'maiden_proposed':
      authority.proposals.set(event.phase, event);
      break;
    case 'maiden_approved':
      authority.proposals.delete(event.phase);
      authority.approvedFingerprints.add(event.fingerprint);
      authority.approvedPhases.add(event.phase);
      break;
    case 'maiden_rejected':
      authority.proposals.delete(event.phase);
      break;
    case 'work_landed':
      for (const phase of event.phases) authority.landed.add(phase);
      break;
    case 'work_start':
      authority.proposals.delete(event.phase);
      authority.landed.delete(event.phase);
      break;
  }
}

function foldVolume(authority: Authority, event: LoggedEvent): void {
  const { unsettled } = authority;
  const { key } = event;
  if (event.kind === 'workflow_start') unsettled.clear();
  else if (event.kind === 'blast_radius_usage') {
    if (key === undefined) settle(authority, event);
    else unsettled.set(key, event);
  } else if (event.kind === 'operation_start') unsettled.delete(key ?? '');
  else if (event.kind === 'operation_end') {
    const usage = unsettled.get(key ?? '');
    if (usage) settle(authority, usage);
    unsettled.delete(key ?? '');
  }
}

function settle({ runVolume, phaseVolumes, contended }: Authority, usage: LoggedEvent<'blast_radius_usage'>): void {
  if (usage.fork !== undefined) {
    contended.set(usage.fork, [...(contended.get(usage.fork) ?? []), usage]);
    return;
  }
  const phaseVolume = phaseVolumes.get(usage.phase) ?? noVolume();
  phaseVolumes.set(usage.phase, phaseVolume);
  for (const volume of [runVolume, phaseVolume]) {
    for (const path of usage.paths ?? []) volume.files.add(fileKey(usage.namespace, path));
    volume.edits += usage.edits_delta ?? 0;
    volume.bytes += usage.bytes_delta ?? 0;
  }
}
