/** What a run's phases changed. It takes no lease and writes nothing, so it works while the run goes on. */

import fs from 'node:fs';
import { join } from 'node:path';
import { MEMBERS_FOLDER } from '../change/workdir.ts';
import { readLegacyWork } from '../compat/staged.ts';
import { loadProject } from '../config/project.ts';
import type { Contender } from '../core/contenders.ts';
import type { LoggedEvent } from '../core/events.ts';
import { listDrafts } from '../core/kept.ts';
import { OperatorError } from '../core/problem.ts';
import type { PhaseState, RunState } from '../core/state.ts';
import { findStagedCopy } from '../phases/proposal.ts';
import { REDACTION } from '../policy/secrets/find.ts';
import { findRunHome } from '../run/homes.ts';
import { requireSoundChain } from '../store/chain.ts';
import { privateFolder } from '../store/places.ts';
import { readRun } from '../store/read-run.ts';
import { readObjects } from '../workspace/objects.ts';
import { describeChanges, type FileDiff } from '../workspace/patch.ts';
import { diffTrees } from '../workspace/tree.ts';
import { nameContender } from './best-of.ts';
import { openScreen, type Screen } from './viewer/screen.ts';
import { siftChanges, type Work } from './viewer/sifted-changes.ts';
import { followResults } from './viewer/tail.ts';
import { brief } from './wording.ts';

export interface PhaseDiff {
  readonly phase: string;
  readonly state: 'staged' | 'held' | 'landed' | 'on_branch' | 'not_landed';
  readonly status: PhaseState['status'] | 'not_chosen';
  readonly caution: string | null;
  readonly files: readonly FileDiff[];
}

interface DiffChoices {
  /** A phase, a packet or a contender. */
  readonly only?: string;
  readonly showSecrets: boolean;
  readonly env: NodeJS.ProcessEnv;
}

export async function readDiff(
  root: string,
  id: string,
  { only, showSecrets, env }: DiffChoices,
): Promise<PhaseDiff[]> {
  if (showSecrets) return listPhaseDiffs(root, id, only, ({ objects, changes }) => describeChanges(objects, changes));
  const home = findRunHome(root, id);
  const events: LoggedEvent[] = [];
  const { state, places } = await readRun(home, id, (event) => events.push(event));
  const screen = await openScreen({ home, id, env }, { state, events }, await followResults(places.private)());
  return listPhaseDiffs(root, id, only, (work) => describeWithoutSecrets(work, screen));
}

/** A patch that shows no secret stays exact, even where its file holds one. */
async function describeWithoutSecrets(work: Work, screen: Screen): Promise<FileDiff[]> {
  const redact = (text: string): string => redactLines(text, screen);
  const exact = await describeChanges(work.objects, work.changes);
  const { files } = await siftChanges(work, redact);
  return exact.map((file, at) => {
    const [path, patch] = [redact(file.path), redact(files[at]?.patch ?? '')];
    if (screen.lostKey)
      return { ...file, path, patch: '', inexact: `withheld, as ${screen.lostKey}; --show-secrets shows it` };
    if (patch === file.patch) return { ...file, path };
    return {
      ...file,
      path,
      patch,
      inexact: file.inexact ?? 'a secret is withheld; --show-secrets gives the exact patch',
    };
  });
}

/** Each line of a secret gets a mark, so that the lines after it keep their numbers. */
function redactLines(text: string, { findSecrets }: Screen): string {
  let [redacted, from] = ['', 0];
  for (const { start, end } of findSecrets(text)) {
    redacted += text.slice(from, start) + text.slice(start, end).replace(/[^\r\n]+/g, REDACTION);
    from = end;
  }
  return redacted + text.slice(from);
}

export async function listPhaseDiffs(
  root: string,
  runId: string,
  only: string | undefined,
  describe: (work: Work) => Promise<FileDiff[]>,
): Promise<PhaseDiff[]> {
  const home = findRunHome(root, runId);
  const { state, destination } = await readSoundState(home, runId);
  const contenders = new Map(
    state.lineups.flatMap((each) => each.contenders).map((each) => [nameContender(state, each), each]),
  );
  const contender = contenders.get(only ?? '');
  if (contender) {
    const diff = await diffContender(home, state, contender, describe);
    return [diff.state === 'landed' ? { ...diff, state: destination } : diff];
  }
  if (only !== undefined && !state.phases.has(only) && !state.start?.phases?.includes(only)) {
    const known = [...state.phases.keys(), ...contenders.keys()].join(', ') || 'none';
    throw new OperatorError('diff.unknown_phase', `Run ${runId} has no phase "${only}". Started so far: ${known}.`, {
      next: `harnessie diff ${runId}`,
    });
  }
  const diffs: PhaseDiff[] = [];
  // A parent starts before its packets, so it has been seen by the time that they are.
  for (const [phase, { status }] of state.phases) {
    const isAsked = only === undefined || phase === only || phase.startsWith(`${only}/`);
    if (!isAsked || diffs.some((parent) => phase.startsWith(`${parent.phase}/`) && parent.files.length > 0)) continue;
    // Unfinished edits are listed below, each with the packet that holds them now.
    if (phase !== only && isSuperseded(state, phase)) continue;
    const work = await findWork(home, state, phase);
    if (!work) continue;
    const files = await describe(work);
    const place = placeOf(state, phase);
    diffs.push({
      phase,
      state: place === 'landed' ? destination : place,
      status,
      caution: work.caution ?? describeLeftOut(state, runId, phase),
      files,
    });
  }
  return [...diffs, ...(await listUnfinished(home, state, { only, shown: diffs }, describe))];
}

/** Only as a part of its packet does a contender's work land. */
async function diffContender(
  home: string,
  state: RunState,
  contender: Contender,
  describe: (work: Work) => Promise<FileDiff[]>,
): Promise<PhaseDiff> {
  const { lineup, namespace, number } = contender;
  const objects = readObjects(privateFolder(home, 'objects'));
  const [base, tree] = [
    await objects.loadTree(lineup.base),
    await objects.loadTree(state.trees.get(namespace) ?? lineup.tree),
  ];
  const packet = `${lineup.phase}/${lineup.packet}`;
  const isPackets =
    lineup.choices.at(-1)?.contender === number && state.phases.get(packet)?.work?.namespace === namespace;
  const hasPassed = isPackets && lineup.done?.status === 'passed';
  return {
    phase: nameContender(state, contender),
    state: isPackets ? placeOf(state, packet) : 'not_landed',
    status: isPackets ? (lineup.done?.status ?? 'started') : 'not_chosen',
    caution: hasPassed ? null : 'No gate has passed these edits.',
    files: await describe({ objects, changes: diffTrees(base, tree) }),
  };
}

/** Whether a packet did not pass, and a later plan has been given its edits. */
function isSuperseded(state: RunState, name: string): boolean {
  const [phase = '', packet] = name.split('/');
  const { status, work } = state.phases.get(name) ?? {};
  const isCurrent =
    state.progress
      .get(phase)
      ?.at(-1)
      ?.begun.get(packet ?? '')?.namespace === work?.namespace;
  return packet !== undefined && status !== 'passed' && !isCurrent;
}

function describeLeftOut(state: RunState, runId: string, phase: string): string | null {
  const packets = new Set(listDrafts(state, phase).map(({ packet }) => packet));
  if (packets.size === 0 || state.phases.get(phase)?.status !== 'passed') return null;
  const commands = [...packets].map((packet) => `harnessie diff ${runId} ${phase}/${packet}`);
  return `Some unfinished edits were left out. To see them: ${commands.join('; ')}`;
}

/** The edits that no diff in `shown` holds. The patch of a phase that has passed holds only what it delivered. */
async function listUnfinished(
  home: string,
  state: RunState,
  { only, shown }: { only: string | undefined; shown: readonly PhaseDiff[] },
  describe: (work: Work) => Promise<FileDiff[]>,
): Promise<PhaseDiff[]> {
  const objects = readObjects(privateFolder(home, 'objects'));
  const diffs: PhaseDiff[] = [];
  for (const [parent, { status: ofParent }] of state.phases) {
    for (const { packet, namespace, base, tree, summary } of listDrafts(state, parent)) {
      const phase = `${parent}/${packet}`;
      const isAsked = only === phase || (ofParent !== 'passed' && (only === undefined || only === parent));
      const latest = state.phases.get(phase);
      const own = latest?.work?.namespace === namespace ? latest : undefined;
      if (!isAsked || (own && shown.some((each) => each.phase === phase))) continue;
      diffs.push({
        phase,
        state: own?.halt?.stop === 'work_held' ? 'held' : 'not_landed',
        status: own?.status ?? 'needs_human',
        caution: `These edits are unfinished: ${brief(summary)}.`,
        files: await describe({
          objects,
          changes: diffTrees(await objects.loadTree(base), await objects.loadTree(tree)),
        }),
      });
    }
  }
  return diffs;
}

/** `destination` is where landed work is. The workspace of a `do` run is itself a copy, until it becomes a branch. */
async function readSoundState(
  home: string,
  runId: string,
): Promise<{ state: RunState; destination: PhaseDiff['state'] }> {
  let destination: PhaseDiff['state'] = 'landed';
  const { state, chain } = await readRun(home, runId, ({ kind }) => {
    if (kind === 'repository_opened' && destination === 'landed') destination = 'not_landed';
    if (kind === 'branch_created') destination = 'on_branch';
  });
  requireSoundChain(runId, chain);
  return { state, destination };
}

async function findWork(home: string, state: RunState, phase: string): Promise<Work | undefined> {
  const proposal = state.authority.proposals.get(phase);
  const objects = readObjects(privateFolder(home, 'objects'));
  if (proposal && !proposal.native) {
    const staged = findStagedCopy(home, proposal);
    if (!staged) throw new OperatorError('maiden.spoilt', `The staged copy of ${phase} is gone.`);
    const litter = loadProject(home).project?.tools.litter ?? [];
    return readLegacyWork(
      proposal,
      { home, workspace: fs.realpathSync(join(home, 'workspace')), staged, litter },
      objects,
    );
  }
  const work = state.phases.get(phase)?.work;
  if (!work) return undefined;
  const base = await objects.loadTree(work.base);
  // A staged phase shows the very tree that approval would land.
  const tree = proposal?.staged_sha256 ?? work.tree ?? state.trees.get(work.namespace) ?? work.base;
  return { objects, changes: diffTrees(base, await objects.loadTree(tree)) };
}

function placeOf(state: RunState, phase: string): PhaseDiff['state'] {
  const { cluster } = state;
  const { work, status, halt, startedAt = 0 } = state.phases.get(phase) ?? {};
  if (state.authority.proposals.has(phase) && status === 'needs_approval') return 'staged';
  // A packet lands as a part of its phase.
  const [parent = '', packet] = phase.split('/');
  if (packet !== undefined && status === 'passed' && state.phases.get(parent)?.parts?.some(({ id }) => id === packet))
    return placeOf(state, parent);
  // Workers have a copy of the workspace, which comes back when their session ends.
  if (cluster?.open && startedAt > cluster.started.seq) return 'not_landed';
  const direct = ['workspace', `${MEMBERS_FOLDER}/${phase}`, cluster?.started.namespace];
  const isDirect = work !== undefined && direct.includes(work.namespace);
  if (isDirect || state.authority.landed.has(phase)) return 'landed';
  return halt?.stop === 'work_held' ? 'held' : 'not_landed';
}
