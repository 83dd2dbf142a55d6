/** Why an outside agent cannot work here. Finding that out spends nothing. */

import { noSandbox } from '../../change/operate.ts';
import { type Halt, isHalt, pause } from '../../core/halt.ts';
import { nameAgent, type OutsideAgent } from '../../core/outside-agent.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import type { Admission } from '../../sandbox/sandbox.ts';
import { SECRETS_ONLY } from '../../store/boundary.ts';
import { findAgentProgram, type Program, type Search } from './program.ts';

/** An agent does all of this with tools of its own, which the harness cannot intercept. */
const BUILT_IN = ['read_file', 'list_files', 'search_files', 'write_file', 'edit_file', 'run_shell'];

export interface Conditions extends Search {
  readonly admission: Admission;
  /** The worker's, where a phase is known. */
  readonly grant?: Pick<Grant, 'phase' | 'deniedTools' | 'approvedTools' | 'shell'>;
}

/** The halt's summary is the problem, and its evidence is the remedy. */
export function findObstacle(agent: OutsideAgent, conditions: Conditions): Halt | undefined {
  const admitted = admitAgent(agent, conditions);
  return isHalt(admitted) ? admitted : undefined;
}

export function admitAgent(agent: OutsideAgent, conditions: Conditions): Program | Halt {
  const { admission, grant } = conditions;
  // `doctor` and a refused launch print this without a log.
  const shown = JSON.stringify(SECRETS_ONLY.sieve.sift(nameAgent(agent)).text);
  const refuse = (problem: string, evidence: string): Halt =>
    pause('environment', {
      summary: `the agent ${shown} cannot run, because ${problem}`,
      evidence,
      advice: { kind: 'mend_cause' },
    });
  const rule = grant && findLostRule(grant);
  if (rule) return refuse(`its own tools would not obey ${rule.name}`, `${rule.mend}, or use the built-in worker.`);
  if (admission.kind === 'unavailable') return noSandbox(admission.rejections);
  if (!admission.enforcesHosts) {
    return refuse(
      `the ${admission.sandbox.name} sandbox cannot lead it to the gateway alone`,
      'Use bubblewrap or firejail on Linux, or use the built-in worker.',
    );
  }
  if (admission.lacksProc) {
    return refuse(
      'the sandbox cannot mount /proc here',
      'Start the container with --security-opt systempaths=unconfined, or use the built-in worker.',
    );
  }
  const program = findAgentProgram(agent, conditions);
  if (program.kind !== 'missing') return program;
  const name = JSON.stringify(program.program);
  if (program.program.includes('/')) return refuse(`there is no program at ${name}`, 'Correct the path.');
  const remedy = program.install ? `Install it: ${program.install}` : 'Install it, or give its full path.';
  return refuse(`${name} is not on PATH outside the repository`, remedy);
}

function findLostRule(grant: NonNullable<Conditions['grant']>): { name: string; mend: string } | undefined {
  if (grant.shell !== 'any')
    return { name: "the workers' list of programs", mend: 'Set shell.worker to any in config/tools.yaml' };
  const lists = [
    ['deny_tools', grant.deniedTools],
    ['approve_tools', grant.approvedTools],
  ] as const;
  for (const [setting, tools] of lists) {
    const lost = tools.filter((tool) => BUILT_IN.includes(tool)).join(', ');
    if (lost) return { name: `${setting} of the phase ${grant.phase}`, mend: `Take ${lost} out of ${setting}` };
  }
  return undefined;
}
