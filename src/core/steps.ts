/**
 * The name of every recorded step. A resume skips a step that it finds under its key, and does again one that it does
 * not find. So a change to a key, to a stored result or to the order of steps must raise `REPLAY_VERSION`.
 */

/** A visit that was made under another version is not replayed: a new one continues its work. */
export const REPLAY_VERSION = 2;

export type StepKey = string & { readonly brand: 'step key' };

const key = (text: string): StepKey => text as StepKey;

/** These outlive a visit, so every version must find and read them. */
const lasting = {
  launch: (): StepKey => key('(launch)'),
  branch: (): StepKey => key('(branch)'),
  workerKeys: (salt: string): StepKey => key(`(keys)/${salt}`),
  proposedCall: (ref: string): StepKey => key(`(proposal)/${ref}`),
  approvedCall: (ref: string): StepKey => key(`(approved)/${ref}`),
  firstTree: (phase: string, series: number, namespace: string): StepKey =>
    key(`${phase}/series-${series}/${namespace}/first`),
  stagedWork: (namespace: string): StepKey => key(`${namespace}/verified`),
  stagedProposal: (namespace: string): StepKey => key(`${namespace}/proposal`),
  stagedApproval: (phase: string, seq: number): StepKey => key(`${phase}/approval-${seq}`),
  arbitration: (phase: string, contest: number, after: number): StepKey =>
    key(`${phase}/contest-${contest}/arbitration-after-${after}`),
  supersededContest: (phase: string, contest: number): StepKey => key(`${phase}/contest-${contest}/superseded`),
};

const visits = {
  visit: (phase: string, number: number): StepKey => key(`${phase}/visit-${number}`),
  work: (visit: StepKey): StepKey => key(`${visit}/base`),
  needsStaging: (visit: StepKey): StepKey => key(`${visit}/maiden`),
  stagingFailed: (visit: StepKey): StepKey => key(`${visit}/failed`),
  groupLanding: (group: string, ends: readonly number[]): StepKey => key(`(${group})/landing-${ends.join('-')}`),
  memberMerged: (visit: StepKey, tree: string): StepKey => key(`${visit}/merged-${tree.slice(0, 12)}`),
  verification: (): StepKey => key('verify'),
};

const delegation = {
  baselineCause: (owner: StepKey): StepKey => key(`${owner}/baseline/cause`),
  baseline: (owner: StepKey): StepKey => key(`${owner}/baseline`),
  inheritance: (visit: StepKey): StepKey => key(`${visit}/inheritance`),
  plan: (visit: StepKey, number: number): StepKey => key(`${visit}/plan-${number}`),
  planHeld: (plan: StepKey): StepKey => key(`${plan}/held`),
  packet: (plan: StepKey, id: string): StepKey => key(`${plan}/packet-${id}`),
  carried: (packet: StepKey): StepKey => key(`${packet}/carried`),
  leftOut: (visit: StepKey): StepKey => key(`${visit}/left-out`),
  refusedEdits: (scope: StepKey, tree: string): StepKey => key(`${scope}/refused-${tree}`),
  packetsMerged: (plan: StepKey): StepKey => key(`${plan}/merged`),
  setback: (plan: StepKey): StepKey => key(`${plan}/setback`),
  rest: (plan: StepKey): StepKey => key(`${plan}/rest`),
  unmet: (visit: StepKey, tree: string, said: number): StepKey => key(`${visit}/unmet-${tree}-${said}`),
};

const contenders = {
  lineup: (packet: StepKey): StepKey => key(`${packet}/lineup`),
  contender: (packet: StepKey, number: number): StepKey => key(`${packet}/contender-${number}`),
  handedIn: (packet: StepKey, round: number): StepKey => key(`${packet}/handed-in-${round}`),
  trial: (contender: StepKey, tree: string): StepKey => key(`${contender}/trial-${tree.slice(0, 24)}`),
  screened: (packet: StepKey): StepKey => key(`${packet}/screened`),
  comparison: (packet: StepKey): StepKey => key(`${packet}/comparison`),
  choice: (packet: StepKey, number: number): StepKey => key(`${packet}/choice-${number}`),
};

const gate = {
  attempt: (task: StepKey, number: number): StepKey => key(`${task}/attempt-${number}`),
  copy: (conversation: StepKey): StepKey => key(`${conversation}/copy`),
  round: (attempt: StepKey, number: number): StepKey => key(`${attempt}/round-${number}`),
  tree: (round: StepKey): StepKey => key(`${round}/tree`),
  checks: (round: StepKey): StepKey => key(`${round}/checks`),
  check: (round: StepKey, name: string): StepKey => key(`${round}/check-${name}`),
  memoryLint: (round: StepKey): StepKey => key(`${round}/memory-lint`),
  weakening: (round: StepKey): StepKey => key(`${round}/weakening`),
  unchanged: (round: StepKey): StepKey => key(`${round}/current`),
  row: (scope: StepKey, hash: string): StepKey => key(`${scope}/row-${hash.slice(0, 24)}`),
  blindSpot: (round: StepKey): StepKey => key(`${round}/blind-spot`),
  said: (round: StepKey): StepKey => key(`${round}/said`),
  withdrawn: (round: StepKey): StepKey => key(`${round}/withdrawn`),
  shown: (round: StepKey): StepKey => key(`${round}/shown`),
  rejudged: (round: StepKey): StepKey => key(`${round}/rejudged`),
  hold: (scope: StepKey, hash: string): StepKey => key(`${scope}/hold-${hash.slice(0, 24)}`),
  verdict: (attempt: StepKey): StepKey => key(`${attempt}/verdict`),
  cascade: (attempt: StepKey, action: string): StepKey => key(`${attempt}/cascade-${action}`),
  reducedScope: (task: StepKey): StepKey => key(`${task}/reduced`),
  landingPass: (owner: StepKey, number: number): StepKey => key(`${owner}/gate-${number}`),
  merge: (pass: StepKey): StepKey => key(`${pass}/merge`),
  land: (pass: StepKey): StepKey => key(`${pass}/land`),
};

const conversations = {
  conversation: (owner: StepKey, speaker: 'orchestrator' | 'worker' | 'verifier'): StepKey =>
    key(`${owner}/${speaker}`),
  opening: (conversation: StepKey): StepKey => key(`${conversation}/opening`),
  retold: (conversation: StepKey): StepKey => key(`${conversation}-retold`),
  newFile: (conversation: StepKey, number: number): StepKey => key(`${conversation}/new-file-${number}`),
  reroute: (conversation: StepKey): StepKey => key(`${conversation}/reroute`),
  turn: (conversation: StepKey, number: number): StepKey => key(`${conversation}/turn-${number}`),
  heard: (turn: StepKey, round: number): StepKey => key(`${turn}/heard-${round}`),
  view: (turn: StepKey, changes: number): StepKey => key(`${turn}/view-${changes}`),
  summary: (view: StepKey): StepKey => key(`${view}/summary`),
  call: (turn: StepKey, number: number): StepKey => key(`${turn}/call-${number}`),
};

const outsideAgents = {
  role: (conversation: StepKey): StepKey => key(`${conversation}/role`),
  start: (conversation: StepKey, number: number): StepKey => key(`${conversation}/start-${number}`),
  exit: (start: StepKey): StepKey => key(`${start}/exit`),
  edits: (start: StepKey): StepKey => key(`${start}/edits`),
  request: (attempt: StepKey): StepKey => key(`${attempt}/request`),
};

const exams = {
  exam: (owner: StepKey): StepKey => key(`${owner}/exam`),
  guardedExam: (owner: StepKey, exam: string): StepKey => key(`${owner}/guarded-exam-${exam}`),
  examiner: (exam: StepKey): StepKey => key(`${exam}/examiner`),
  probe: (round: StepKey, number: number): StepKey => key(`${round}/probe-${number}`),
  examMarked: (round: StepKey): StepKey => key(`${round}/exam-marked`),
};

const panels = {
  contest: (visit: StepKey, number: number, asked: string): StepKey =>
    key(`${visit}/contest-${number}-${asked.slice(0, 8)}`),
  position: (contest: StepKey, seat: string): StepKey => key(`${contest}/position/${seat}`),
  positions: (contest: StepKey): StepKey => key(`${contest}/positions`),
  objection: (contest: StepKey, round: number, seat: string): StepKey => key(`${contest}/round-${round}/${seat}`),
  objections: (contest: StepKey, round: number): StepKey => key(`${contest}/objections-${round}`),
  decisionRecord: (contest: StepKey): StepKey => key(`${contest}/record`),
  contestHeld: (visit: StepKey, number: number, errors: string): StepKey =>
    key(`${visit}/contest-${number}/held-${errors.slice(0, 8)}`),
  converged: (visit: StepKey, number: number): StepKey => key(`${visit}/contest-${number}/converged`),
};

const cluster = {
  session: (number: number): StepKey => key(`(cluster)/${number}`),
  installed: (session: StepKey): StepKey => key(`${session}/installed`),
  sessionEnd: (session: StepKey): StepKey => key(`${session}/landing`),
  sessionLanding: (session: StepKey, seq: number): StepKey => key(`${session}/merge-${seq}`),
  queuedMemory: (call: StepKey): StepKey => key(`${call}/queued`),
};

const copies = {
  lent: (base: string): StepKey => key(`(lent)/${base.slice(0, 24)}`),
};

export const keys = {
  ...copies,
  ...lasting,
  ...visits,
  ...delegation,
  ...contenders,
  ...gate,
  ...conversations,
  ...outsideAgents,
  ...exams,
  ...panels,
  ...cluster,
};

export function isBlindSpotProbe(stepKey: string): boolean {
  return /\/blind-spot\/probe-\d+$/.test(stepKey);
}

export function isComparison(stepKey = ''): boolean {
  return stepKey.endsWith('/comparison/opening');
}
