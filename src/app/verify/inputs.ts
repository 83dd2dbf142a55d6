/** Reads what `verify` was given. Whatever is refused here is refused before anything is written. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { followLinks, isAbsent, isInside, readSource } from '../../config/documents/source-file.ts';
import { quote } from '../../config/documents/suggest.ts';
import { type ResolvedModels, resolveModels } from '../../config/models/user-models.ts';
import { sha256 } from '../../core/hash.ts';
import { TIERS } from '../../core/model.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Network } from '../../core/workflow.ts';
import { compileProtectGlob } from '../../policy/authority/glob.ts';
import { planReportFolder } from './folder.ts';

const PROJECT_MODELS = 'config/models.yaml';

/** Paths are relative to the current folder. */
export interface VerifyRequest {
  readonly workspace: string;
  /** With neither of these two, the change is reviewed for regressions. */
  readonly criteria?: string;
  readonly description?: string;
  /** Each item of `criteria` is a claim, even if it reads like a pull request's template. */
  readonly isList?: boolean;
  /** Absent means the base's own test commands. */
  readonly checks?: readonly string[];
  /** These run besides. */
  readonly extraChecks?: readonly string[];
  readonly base?: string;
  /** These three need a base. The exam is on unless this is false. */
  readonly exam?: boolean;
  readonly allowFailing?: readonly string[];
  readonly unprotect?: readonly string[];
  /** Relative to the workspace. */
  readonly includeIgnored?: readonly string[];
  readonly reportDir?: string;
  readonly models?: string;
  readonly tier?: string;
  /** False asks the verifier in plain text. */
  readonly toolCalls?: boolean;
  readonly verifierPrompt?: string;
  readonly verifier: boolean;
  readonly allowNetwork: Network;
  readonly maxSteps: number;
}

export interface Source {
  /** As the operator wrote it. */
  readonly name: string;
  readonly path: string;
  readonly text: string;
  readonly sha256: string;
  readonly form: 'list' | 'description' | 'unknown';
}

export interface VerifyInputs {
  readonly request: VerifyRequest;
  /** Absolute, with links resolved. */
  readonly workspace: string;
  readonly folder: string;
  /** Absent in a review. */
  readonly source?: Source;
  /** Absent under `--no-verifier`. Its routing row `verify` is the route to take. */
  readonly verifier?: ResolvedModels & { readonly prompt?: string };
}

export function readVerifyInputs(request: VerifyRequest, env: NodeJS.ProcessEnv): VerifyInputs {
  const workspace = followLinks(resolve(request.workspace));
  if (request.workspace === '' || !fs.statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw refuse(`The workspace ${quote(request.workspace)} is not a folder.`);
  }
  if (isInside(workspace, followLinks(tmpdir()))) {
    throw refuse(`The workspace holds the temporary folder ${tmpdir()}, where its copies go. Set TMPDIR to another.`);
  }
  if (request.checks?.some((command) => command.trim() === '')) throw refuse('A --check is empty, so it cannot fail.');
  checkComparison(request);
  const source = readClaimsFile(request);
  return {
    request,
    workspace,
    folder: planReportFolder(request.reportDir, workspace),
    source,
    verifier: request.verifier ? readVerifier(request, workspace, env) : undefined,
  };
}

function checkComparison({ base, criteria, description, allowFailing = [], unprotect = [] }: VerifyRequest): void {
  for (const [flag, values] of Object.entries({ '--allow-failing': allowFailing, '--unprotect': unprotect })) {
    if (values.length > 0 && base === undefined && (criteria ?? description) !== undefined)
      throw refuse(`${flag} needs a commit to compare with. Add --base REF.`);
    if (values.some((value) => value.trim() === '')) throw refuse(`A value of ${flag} is empty.`);
  }
  for (const pattern of unprotect) compileProtectGlob(pattern);
}

function readClaimsFile({ criteria, description, isList }: VerifyRequest): Source | undefined {
  if (criteria !== undefined && description !== undefined) throw refuse('Give --criteria or --description, not both.');
  const name = criteria ?? description;
  if (name === undefined) return undefined;
  const text = readText(criteria === undefined ? '--description' : '--criteria', name);
  const form = isList ? 'list' : 'unknown';
  return { name, path: resolve(name), text, sha256: sha256(text), form: criteria === undefined ? 'description' : form };
}

function readText(flag: string, path: string): string {
  const source = readSource(resolve(path), path);
  if ('problem' in source) throw refuse(`${flag} ${path}: ${source.problem.message}`);
  return source.text;
}

function readVerifier(request: VerifyRequest, workspace: string, env: NodeJS.ProcessEnv): VerifyInputs['verifier'] {
  const { verifierPrompt, tier } = request;
  const prompt = verifierPrompt === undefined ? undefined : readText('--verifier-prompt', verifierPrompt);
  if (prompt?.trim() === '') throw refuse(`--verifier-prompt ${verifierPrompt} is empty.`);
  const file = request.models ?? findProjectModels(workspace);
  const resolved = resolveModels({ file, toolCalls: request.toolCalls }, env, {
    outside: workspace,
    takesModel: false,
  });
  if (tier === undefined) return { ...resolved, prompt };
  const configured = TIERS.filter((name) => resolved.models.tiers[name]);
  const chosen = configured.find((name) => name === tier);
  if (!chosen) throw refuse(`${resolved.source} gives no tier ${quote(tier)}. Use ${configured.join(' or ')}.`);
  const routing = new Map(resolved.models.routing).set('verify', { tier: chosen, effort: 'medium' });
  return { ...resolved, models: { ...resolved.models, routing }, prompt };
}

function findProjectModels(workspace: string): string | undefined {
  const file = resolve(PROJECT_MODELS);
  if (isAbsent(file)) return undefined;
  if (![file, followLinks(file)].some((path) => isInside(workspace, path))) return file;
  throw refuse(
    `${PROJECT_MODELS} lies in the workspace, so the change under test could pick its own judge and where your key ` +
      'is sent. Pass a file that you trust with --models.',
  );
}

function refuse(message: string): OperatorError {
  return new OperatorError('verify.input', message);
}
