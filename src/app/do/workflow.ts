/** The workflow of `harnessie do`: one delegated phase. */

import { DEFAULT_MAX_PACKETS, DEFAULT_MAX_REPLANS } from '../../config/workflow/delegation.ts';
import { sha256 } from '../../core/hash.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Phase, Workflow } from '../../core/workflow.ts';
import { countAttempts } from './agents.ts';
import { describeHistory } from './history.ts';

export const DO_PHASE = 'goal';
const PACKETS_AT_ONCE = 4;

export function buildWorkflow(launch: DoLaunch): Workflow {
  const { workflow: name, checks, reviewPlan, allowNetwork, maxParallel = PACKETS_AT_ONCE } = launch;
  const { plan, exam, allowFailing, unprotect, followUp } = launch;
  const earlier = followUp && { ownTests: followUp.ownTests, probes: followUp.probes };
  // The revision stands for every setting, secret values too. Neither new ceilings nor a newer version restart the work.
  const fingerprint = sha256(JSON.stringify({ checks, reviewPlan, allowNetwork, revision: launch.revision }));
  const phase: Phase = {
    name: DO_PHASE,
    task: '{goal}',
    background: followUp && describeHistory(followUp),
    agent: 'orchestrator',
    outsideAgents: launch.agents,
    taskClass: 'plan',
    maxSteps: 200,
    consent: true,
    denyTools: [],
    approveTools: [],
    allowNetwork,
    injectMemoryStatus: false,
    merge: false,
    gate: {
      maxAttempts: 4,
      checks: checks.map((command, at) => ({ name: checks.length > 1 ? `check-${at + 1}` : 'tests', command })),
      verifier: 'code-verifier',
      taskClass: 'verify',
      criteria: '',
      memoryLint: false,
      protect: [],
      evidence: { exam, allowFailing, unprotect, earlier },
    },
    delegation: {
      workers: ['implementer'],
      workerClass: 'implement',
      maxPackets: DEFAULT_MAX_PACKETS,
      maxReplans: DEFAULT_MAX_REPLANS,
      plans: plan,
      reviewPlan,
      bestOf: countAttempts(launch),
      unrunTest: launch.unrunTest,
    },
    fingerprint,
  };
  return { name, path: name, sha256: fingerprint, phases: [phase], maxParallel };
}
