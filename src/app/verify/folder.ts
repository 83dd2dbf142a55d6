/** The report folder of `verify`. It may be reused and may hold other files, so a report's own are known by content. */
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, listSourceNames } from '../../config/documents/source-file.ts';
import { errorCode, OperatorError } from '../../core/problem.ts';
import { type Lease, takeLease } from '../../store/lease.ts';

/** Stands where a run's log names its workflow. */
export const VERIFY_WORKFLOW = '(verify)';
const DEFAULT_PARENT = 'verify-reports';
const GITIGNORE = '# Written by harnessie verify.\n*\n';
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  'report.md': /^# Verification report: /,
  'report.json': /^\{\s*"verify_report_version":/,
  'junit.xml': /^<\?xml[^>]*>\s*<testsuites name="harnessie verify"/,
};
const RECORD_FILES = ['events.jsonl', 'seal.json'];
const ROW = '(?:attempt\\d+|baseline)(?:-(?:again|originals|new-tests|blind-spot(?:-\\d+)?|repeat\\d+))*';
const PROOF = new RegExp(`^(?:check-(?:base-)?check-\\d+(?:-${ROW})?|exam-attempt\\d+|verifier-report)\\.txt$`);

export interface ReportFolder extends Lease {
  readonly path: string;
}

function lookAt(path: string): fs.Stats | undefined {
  return fs.existsSync(dirname(path)) && fs.statSync(dirname(path)).isDirectory()
    ? fs.lstatSync(path, { throwIfNoEntry: false })
    : undefined;
}

function readStart(file: string): string {
  if (!lookAt(file)?.isFile()) return '';
  const start = Buffer.alloc(512);
  const descriptor = fs.openSync(file, 'r');
  const length = fs.readSync(descriptor, start);
  fs.closeSync(descriptor);
  return start.toString('utf8', 0, length);
}

function isSigned(folder: string, name: string): boolean {
  return SIGNATURES[name]?.test(readStart(join(folder, name))) === true;
}

/** A log that names no workflow is known by the report beside it, and a killed run's by its first line. */
export function holdsVerifyLog(folder: string): boolean {
  const log = join(folder, 'events.jsonl');
  if (!lookAt(log)?.isFile()) return false;
  return isSigned(folder, 'report.md') || readStart(log).includes(`"workflow":"${VERIFY_WORKFLOW}"`);
}

function listProofs(folder: string): string[] {
  if (!lookAt(join(folder, 'proofs'))?.isDirectory()) return [];
  return listSourceNames(join(folder, 'proofs'))
    .filter((name) => PROOF.test(name))
    .map((name) => `proofs/${name}`);
}

/** The conclusions come first, so that a removal cut short leaves none without its evidence. */
function listOwnFiles(folder: string): string[] {
  const reports = Object.keys(SIGNATURES).filter((name) => isSigned(folder, name));
  const record = reports.length > 0 || holdsVerifyLog(folder) ? [...listProofs(folder), ...RECORD_FILES] : [];
  return [...reports, ...record.filter((name) => lookAt(join(folder, name))?.isFile())];
}

/** What `verify` wrote in this folder and in earlier default ones: files, then folders with the deepest first. */
export function listReportPaths(folder: string): string[] {
  const parent = resolve(DEFAULT_PARENT);
  const folders = [...new Set([folder, ...listSourceNames(parent).map((name) => join(parent, name))])];
  const files = folders.flatMap((each) => {
    const names = [...listOwnFiles(each), ...(readStart(join(each, '.gitignore')) === GITIGNORE ? ['.gitignore'] : [])];
    return names.map((name) => join(each, name));
  });
  return [...files, ...folders.flatMap((each) => [join(each, 'proofs'), each]), parent];
}

/** Resolves the links of a path that may not exist yet. */
function locate(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  return join(locate(dirname(path)), path.slice(dirname(path).length));
}

/** Where the report will go. Nothing is written yet. */
export function planReportFolder(given: string | undefined, workspace: string): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const named = resolve(given ?? join(DEFAULT_PARENT, stamp));
  if (given === undefined && isInside(workspace, named) && lookAt(dirname(named))?.isSymbolicLink()) {
    throw refuse(`${dirname(named)} is a link, and the workspace may not choose where its report is written.`);
  }
  const folder = locate(named);
  if (folder === workspace) throw refuse('The report folder is the workspace itself.');
  if (isInside(join(folder, 'proofs'), workspace)) throw refuse("The workspace lies where the report's proofs go.");
  if (lookAt(folder)?.isDirectory() === false) throw refuse(`${folder} is not a folder.`);
  return folder;
}

/** Makes the folder, or clears the earlier report from it. A default folder is always a new one. */
export async function claimReportFolder(
  planned: string,
  { isDefault, workspace }: { isDefault: boolean; workspace: string },
): Promise<ReportFolder> {
  const isNew = isDefault || !fs.existsSync(planned);
  const path = isDefault ? makeFresh(planned) : planned;
  fs.mkdirSync(path, { recursive: true });
  const lease = await takeLease(path);
  if (!lease) throw refuse(`Another verify is writing to ${path}.`);
  try {
    clearReport(path);
    if (isDefault || (isNew && isInside(workspace, path))) fs.writeFileSync(join(path, '.gitignore'), GITIGNORE);
    return { ...lease, path };
  } catch (error) {
    lease.release();
    throw error;
  }
}

function makeFresh(planned: string): string {
  fs.mkdirSync(dirname(planned), { recursive: true });
  for (let nth = 1; ; nth++) {
    const path = nth === 1 ? planned : `${planned}-${nth}`;
    try {
      fs.mkdirSync(path);
      return path;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

function clearReport(folder: string): void {
  const own = listOwnFiles(folder);
  const needed = [...Object.keys(SIGNATURES), ...RECORD_FILES, ...listProofs(folder)];
  if (!lookAt(join(folder, 'proofs'))?.isDirectory()) needed.push('proofs');
  const foreign = needed.find((name) => !own.includes(name) && lookAt(join(folder, name)));
  if (foreign) throw refuse(`${join(folder, foreign)} is not part of an earlier report, and would be overwritten.`);
  for (const name of own) fs.unlinkSync(join(folder, name));
}

function refuse(reason: string): OperatorError {
  return new OperatorError('verify.report_dir', `${reason} Name another folder with --report-dir.`);
}
