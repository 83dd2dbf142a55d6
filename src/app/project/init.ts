import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { quote } from 'shlex';
import { stringify } from 'yaml';
import { isAbsent } from '../../config/documents/source-file.ts';
import { INWARD_FILE } from '../../config/manifest/manifest.ts';
import { packagePath } from '../../core/package-path.ts';
import { errorCode, errorMessage, OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';
import type { Suite } from '../../toolchains/suite.ts';
import { findSuites } from '../../toolchains/suites.ts';
import { applyPin, planPin } from './pin.ts';

export interface InitResult {
  /** Relative to the root, as is `kept`. */
  readonly written: string[];
  readonly kept: string[];
  /** One line that runs every suite in workspace/. A note says so when a kept workflow does not run them. */
  readonly testCommand?: string;
  readonly notes: string[];
  /** A command that works from the current folder with no key. */
  readonly next: string;
}

const WORKFLOW = 'workflows/build-and-verify.yaml';
/** The hello run is free and sure to pass only while these are as shipped. */
const HELLO_FILES = ['config/models.yaml', 'config/mock-script.yaml', 'workflows/hello.yaml'];
const IGNORE_FILE = '.harnessieignore';
const PROTECT_EXAMPLE = /(?<=# protect: ).*/;
const FLOW = { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 } as const;
const CHECK_PLACEHOLDER = /^ {6}# No test command was found.*\r?\n(?: {6}#.*\r?\n)+/m;

/** Writes a project's starting files. Without `force` it replaces nothing that the operator wrote. */
export function initProject(options: { root: string; force?: boolean }): InitResult {
  const root = resolve(options.root);
  try {
    return writeProject(root, options.force ?? false);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new OperatorError('init.unwritable', `Cannot write the project in ${root}: ${errorMessage(error)}`, {
      next: 'Mend that path, or choose another folder: harnessie init FOLDER',
    });
  }
}

function writeProject(root: string, force: boolean): InitResult {
  const written: string[] = [];
  const kept: string[] = [];
  const workspace = join(root, 'workspace');
  (fs.mkdirSync(workspace, { recursive: true }) === undefined ? kept : written).push('workspace/');
  const suites = findSuites(workspace);

  for (const file of listTemplates()) {
    const template = readTemplate(file);
    const wanted = file === WORKFLOW && suites.length > 0 ? addChecks(template, suites) : template;
    const exists = fs.lstatSync(join(root, file), { throwIfNoEntry: false }) !== undefined;
    // An untouched workflow gains its check once the code has arrived.
    const outdated = wanted !== template && isAsShipped(root, file);
    const write = force || !exists || outdated;
    if (write) replaceFile(join(root, file), wanted);
    (write ? written : kept).push(file);
  }
  // It is never replaced, even under `force`: a lost line would reveal a file to the agents.
  const hidesNothing = isAbsent(join(root, IGNORE_FILE));
  if (hidesNothing) replaceFile(join(root, IGNORE_FILE), fs.readFileSync(packagePath('templates', 'harnessieignore')));
  (hidesNothing ? written : kept).push(IGNORE_FILE);
  (extendGitignore(root) ? written : kept).push('.gitignore');
  const pinning = pinWritten(root, written);
  if ('renewed' in pinning) (pinning.renewed ? written : kept).push(INWARD_FILE);

  const onMock = HELLO_FILES.every((file) => isAsShipped(root, file));
  const notes = [...describeWorkspace(root), describeGate(root, suites, kept.includes(WORKFLOW))];
  if ('note' in pinning) notes.push(pinning.note);
  if (onMock) notes.push('The model is a scripted mock, which does no real work. Choose one in config/models.yaml.');
  const harnessie = root === process.cwd() ? 'harnessie' : `harnessie --root ${showPath(root)}`;
  const next = `${harnessie} ${onMock ? 'run workflows/hello.yaml' : 'validate'}`;
  return { written, kept, testCommand: joinCommands(suites), notes, next };
}

/** An existing manifest keeps its policy, and accepts only the files that were written here. */
function pinWritten(root: string, written: readonly string[]): { renewed: boolean } | { note: string } {
  try {
    const plan = planPin({ root, policy: isAbsent(join(root, INWARD_FILE)) ? 'record' : undefined, only: written });
    applyPin(plan);
    return { renewed: plan.text !== undefined };
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return { note: `Nothing was pinned. ${error.message.replaceAll('\n', ' ')}` };
  }
}

function listTemplates(): string[] {
  const files = fs.readdirSync(packagePath('templates', 'project'), { recursive: true, encoding: 'utf8' });
  return files.filter((file) => /\.(?:md|yaml)$/.test(file)).sort();
}

function readTemplate(file: string): string {
  return fs.readFileSync(packagePath('templates', 'project', file), 'utf8');
}

function readIfPresent(path: string): string {
  return fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '';
}

function isAsShipped(root: string, file: string): boolean {
  return readIfPresent(join(root, file)).replaceAll('\r\n', '\n') === readTemplate(file).replaceAll('\r\n', '\n');
}

function addChecks(workflow: string, suites: readonly Suite[]): string {
  const files = listConfigFiles(suites);
  const checks = suites.map(
    ({ command }, at) =>
      `        - name: ${at === 0 ? 'tests' : `tests-${at + 1}`}\n          ${commandLine(command)}\n`,
  );
  return workflow
    .replace(PROTECT_EXAMPLE, (example) => (files.length > 0 ? stringify(files, FLOW).trim() : example))
    .replace(CHECK_PLACEHOLDER, () => `      checks:\n${checks.join('')}`);
}

function commandLine(command: string): string {
  return `command: ${stringify(command, { lineWidth: 0, blockQuote: false }).trim()}`;
}

function listConfigFiles(suites: readonly Suite[]): string[] {
  return [...new Set(suites.flatMap(({ configFiles }) => configFiles))];
}

function joinCommands(suites: readonly Suite[]): string | undefined {
  return suites.length > 1 ? suites.map(({ command }) => `(${command})`).join(' && ') : suites[0]?.command;
}

/** Appends the missing entries, even under `force`. The template has no dot, because npm leaves out a `.gitignore`. */
function extendGitignore(root: string): boolean {
  const path = join(root, '.gitignore');
  const current = readIfPresent(path);
  const bare = (line: string): string => line.trim().replace(/^\/|\/$/g, '');
  const present = new Set(current.split('\n').map(bare));
  const template = fs.readFileSync(packagePath('templates', 'gitignore'), 'utf8').trim().split(/\r?\n/);
  const missing = template.filter((line) => !present.has(bare(line)));
  if (missing.every((line) => line.startsWith('#'))) return false;
  const newline = current.includes('\r\n') ? '\r\n' : '\n';
  const gap = current === '' || current.endsWith('\n') ? '' : newline;
  fs.appendFileSync(path, gap + missing.join(newline) + newline);
  return true;
}

function describeWorkspace(root: string): string[] {
  const workspace = join(root, 'workspace');
  if (fs.readdirSync(workspace).length > 0) return [];
  const [here, there] = [showPath(root), showPath(workspace)];
  const then = `install its dependencies, then run \`harnessie init${here === '.' ? '' : ` ${here}`}\` again to pick up its tests.`;
  if (findSuites(root).length === 0) {
    return [`Agents see only workspace/, which is empty. Put your code there (git clone URL ${there}), ${then}`];
  }
  const how = fs.existsSync(join(root, '.git'))
    ? `Clone what is committed (git clone ${here} ${there})`
    : 'Copy it there';
  return [`Your code is in the project's root, but agents see only workspace/. ${how}, ${then}`];
}

function describeGate(root: string, suites: readonly Suite[], workflowKept: boolean): string {
  if (suites.length === 0) {
    return workflowKept && !isAsShipped(root, WORKFLOW)
      ? `No test command was found in workspace/. ${WORKFLOW} was kept as it is.`
      : `No test command was found in workspace/, so ${WORKFLOW} has no check and only the verifier judges the work.`;
  }
  const lines = readIfPresent(join(root, WORKFLOW)).split('\n');
  const show = (some: readonly Suite[]): string => some.map(({ command }) => `\`${command}\``).join(' and ');
  const missing = suites.filter(({ command }) => !lines.some((line) => line.trim() === commandLine(command)));
  if (missing.length > 0) {
    const runners = [...new Set(missing.map(({ runner }) => runner))].join(' and ');
    return `${WORKFLOW} was kept as it is. To gate it on your ${runners} tests, add ${show(missing)} to its checks.`;
  }
  const gate = `${WORKFLOW} passes only when ${show(suites)} ${suites.length > 1 ? 'do' : 'does'}.`;
  const files = listConfigFiles(suites);
  if (files.length === 0) return gate;
  return `${gate} To keep agents from changing what that runs, add ${files.join(', ')} to the operator lane in OWNERSHIP.yaml.`;
}

/** As it would be typed in the current folder. */
function showPath(path: string): string {
  const near = relative(process.cwd(), path) || '.';
  return quote(/^(?:\.\.|-)/.test(near) ? path : near);
}
