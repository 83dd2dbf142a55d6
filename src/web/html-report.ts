/** One run as a file: the viewer's page, with the answers that it would have fetched. */
import fs from 'node:fs';
import { resolve } from 'node:path';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import { takeSnapshot } from '../reports/viewer/snapshot.ts';
import { isReport, renderPage } from './page.ts';

/** The style sheet comes before what marks a page as a report. */
const RECOGNISED_WITHIN_BYTES = 1 << 20;

export interface HtmlReport {
  readonly file: string;
  readonly bytes: number;
  /** Otherwise some details were left out for their size. */
  readonly whole: boolean;
}

export async function writeHtmlReport(root: string, id: string, file: string): Promise<HtmlReport> {
  if (!/\.html?$/i.test(file))
    throw new OperatorError('usage', `--html takes a name that ends in .html, not "${file}".`);
  const snapshot = await takeSnapshot(root, id, process.env);
  const { html } = renderPage(snapshot);
  try {
    requireReplaceable(file, id);
    replaceFile(file, html);
  } catch (error) {
    if (error instanceof OperatorError) throw error;
    throw new OperatorError('report.unwritable', `Cannot write ${file}: ${errorMessage(error)}`);
  }
  return { file: resolve(file), bytes: fs.statSync(file).size, whole: snapshot.whole };
}

function requireReplaceable(file: string, id: string): void {
  const obstacle = findObstacle(file);
  if (obstacle === undefined) return;
  let free = `${id}.html`;
  for (let number = 2; fs.lstatSync(free, { throwIfNoEntry: false }); number++) free = `${id}-${number}.html`;
  throw new OperatorError('report.would_overwrite', `Nothing was written, because ${file} is ${obstacle}.`, {
    next: `harnessie report ${id} --html ${free}`,
  });
}

function findObstacle(file: string): string | undefined {
  const stat = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stat) return undefined;
  if (stat.isSymbolicLink()) return 'a link';
  if (stat.isDirectory()) return 'a folder';
  return stat.isFile() && isReport(readStart(file)) ? undefined : 'a file that is not an earlier report';
}

function readStart(file: string): string {
  const start = Buffer.alloc(RECOGNISED_WITHIN_BYTES);
  const descriptor = fs.openSync(file, 'r');
  try {
    return start.toString('utf8', 0, fs.readSync(descriptor, start));
  } finally {
    fs.closeSync(descriptor);
  }
}
