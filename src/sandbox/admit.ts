import type { Backend, Host } from './backend.ts';
import { bubblewrap } from './bubblewrap.ts';
import { docker } from './docker.ts';
import { firejail } from './firejail.ts';
import { findProgram } from './host-paths.ts';
import { probeSandbox } from './probe.ts';
import type { Admission, Rejection } from './sandbox.ts';
import { seatbelt } from './seatbelt.ts';
import { findToolchains } from './toolchains.ts';

/** In order of preference. */
const BACKENDS: readonly Backend[] = [bubblewrap, firejail, seatbelt, docker];

/** The first backend that proves confinement on this machine, or why each one did not. */
export async function admitSandbox(env: NodeJS.ProcessEnv): Promise<Admission> {
  const choice = env.HARNESSIE_SANDBOX?.trim().toLowerCase();
  const backends = BACKENDS.filter(({ name, program, platforms }) =>
    choice ? choice === name || choice === program : platforms.includes(process.platform),
  );
  if (backends.length === 0) return { kind: 'unavailable', rejections: [rejectAll(choice)] };

  const host = { env, toolchains: findToolchains(env) };
  const rejections: Rejection[] = [];
  for (const backend of backends) {
    const admission = await admitBackend(backend, host);
    if (admission.kind === 'admitted') return admission;
    rejections.push(...admission.rejections);
  }
  return { kind: 'unavailable', rejections };
}

async function admitBackend(backend: Backend, host: Host): Promise<Admission> {
  const reject = (problem: string, remedy: string): Admission => ({
    kind: 'unavailable',
    rejections: [{ backend: backend.name, problem, remedy }],
  });
  if (!backend.platforms.includes(process.platform)) {
    return reject(`it does not run on ${process.platform}`, 'Unset HARNESSIE_SANDBOX.');
  }
  const program = findProgram(backend.program, host.env);
  if (program === undefined) return reject(`${backend.program} is not on PATH`, backend.suggestInstall(host.env));
  const candidates = backend.listCandidates(program, host);
  if (typeof candidates === 'string') return reject(candidates, backend.suggestRemedy(candidates, host.env));

  let problem = '';
  for (const candidate of candidates) {
    const failure = await probeSandbox(candidate.sandbox);
    if (failure === undefined) return { kind: 'admitted', ...candidate };
    problem = failure;
  }
  return reject(problem, backend.suggestRemedy(problem, host.env));
}

function rejectAll(choice: string | undefined): Rejection {
  if (!choice) {
    return { backend: 'none', problem: `no sandbox runs on ${process.platform}`, remedy: 'On Windows, use WSL2.' };
  }
  return {
    backend: choice,
    problem: 'HARNESSIE_SANDBOX names no backend',
    remedy: `Unset it, or set it to one of: ${BACKENDS.map(({ name }) => name).join(', ')}.`,
  };
}
