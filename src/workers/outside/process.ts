/** Runs an outside agent's program in the sandbox, on its copy, with the gateway as its only way out. */

import fs from 'node:fs';
import { basename } from 'node:path';
import { ownGitFolders } from '../../change/git-folders.ts';
import type { Operation } from '../../change/operation.ts';
import { profileFor } from '../../change/profile.ts';
import { hiddenPaths } from '../../change/unreadable.ts';
import { rulesAt } from '../../change/workdir.ts';
import type { Loan, Machine } from '../../core/loan.ts';
import type { Effort } from '../../core/model.ts';
import type { LiveProvider } from '../../core/providers.ts';
import type { Gateway } from '../../egress/gateway/gateway.ts';
import type { Invocation } from '../../presets/preset.ts';
import { furnishHome } from '../../sandbox/home.ts';
import type { Finished, NotStarted, Profile, Sandbox } from '../../sandbox/sandbox.ts';
import { removeNow } from '../../workspace/disk.ts';
import { resolveInside } from '../../workspace/jail.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { COMMAND_VARIABLES, CONFINED, DUMMY_KEY, GATEWAY_PORT, GATEWAY_URL, shareVariables } from './environment.ts';
import type { Program } from './program.ts';

const MAX_OUTPUT_BYTES = 4000;
const HOME = '/tmp/home';

export interface Launch {
  readonly sandbox: Sandbox;
  readonly program: Program;
  readonly copy: Workspace;
  readonly gateway: Gateway;
  readonly effort: Effort;
  readonly prompt: string;
  /** Ends the whole process tree. The run's own signal does not, so that the caller can keep the edits. */
  readonly until: AbortSignal;
}

export async function runProcess(operation: Omit<Operation, 'step'>, launch: Launch): Promise<Finished | NotStarted> {
  const { services } = operation;
  const { sandbox, program, copy, gateway, until } = launch;
  const source = `${copy.root}.home`;
  const home = { source, target: sandbox.inPlace ? source : HOME };
  const { args, env, homeFiles = {} } = invoke(launch, home.target);
  const settings = locateSettings(program, copy);
  if ('kind' in settings) return settings;
  const confined = await confine(operation, copy);
  const profile = {
    ...confined,
    hidden: [...confined.hidden, ...settings],
    home,
    outlet: { port: GATEWAY_PORT, serve: gateway.serve },
    lend: (machine: Machine): Loan[] => [...(confined.lend?.(machine) ?? []), { readable: program.readable }],
  };
  const command = {
    run: program.kind === 'preset' ? { argv: [...program.argv, ...args] } : { shell: program.shell },
    input: launch.prompt,
    variables: { ...shareVariables(services), ...CONFINED, ...env },
    timeoutSeconds: services.project.tools.agentTimeoutSeconds,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    until,
  };
  removeNow(source);
  fs.mkdirSync(source);
  try {
    furnishHome({ homeFiles, homeLinks: {} }, source);
    return await sandbox.run(profile, command, new AbortController().signal);
  } finally {
    removeNow(source);
  }
}

/** What a preset must not see of the repository's settings. A link is hidden where it leads. */
function locateSettings(program: Program, copy: Workspace): string[] | NotStarted {
  const names = (program.kind === 'preset' && program.preset.hidden) || [];
  const paths: string[] = [];
  for (const name of names.filter((each) => copy.tree.get(each))) {
    const target = resolveInside(copy, name);
    if (!('path' in target) || target.path === '' || !copy.tree.get(target.path)) {
      const detail = `${name} is a link to no file or folder inside the repository, so its settings cannot be hidden from the agent. Remove the link.`;
      return { kind: 'not_started', detail };
    }
    paths.push(target.path);
  }
  return paths;
}

function invoke({ sandbox, program, copy, gateway, effort }: Launch, home: string): Invocation {
  if (program.kind === 'command') return { args: [], env: COMMAND_VARIABLES };
  const { modelId, contextWindow, maxTokens, supportsEffort } = gateway.endpoint;
  // The gateway has picked an endpoint that the preset speaks to.
  const provider = gateway.endpoint.provider as LiveProvider;
  const workspace = sandbox.inPlace ? copy.root : copy.origin;
  // Many servers of Chat Completions refuse an effort, and an agent would not ask again without one.
  const takesEffort = supportsEffort && provider !== 'openai-compat';
  const model = { modelId, contextWindow, maxTokens, provider, effort: takesEffort ? effort : undefined };
  return program.preset.invoke({ ...model, url: GATEWAY_URL, key: DUMMY_KEY, home, workspace });
}

/** As for a worker's command without the network. Agents write in `.git`, so in a project too it gets one of its own. */
async function confine(operation: Omit<Operation, 'step'>, copy: Workspace): Promise<Profile> {
  const { services, grant, workdir } = operation;
  const offline = { ...operation, grant: { ...grant, network: false } };
  const profile = await profileFor(offline, rulesAt(services, workdir, copy), copy);
  if (services.checkout) return profile;
  const asCheckout = { ...services, checkout: { base: copy.tree.hash } };
  const gitFolders = await ownGitFolders(asCheckout, copy, hiddenPaths(services, copy), 'agent');
  const isReplaced = (path: string): boolean =>
    basename(path) === '.git' && gitFolders.some((own) => own.path === path);
  return {
    ...profile,
    gitFolders,
    shared: profile.shared.filter(({ path }) => !isReplaced(path)),
    hidden: profile.hidden.filter((path) => !isReplaced(path)),
  };
}
