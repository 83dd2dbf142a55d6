/** One run as a file: the viewer's page, with the answers that it would have fetched. */
import fs from 'node:fs';
import { resolve } from 'node:path';
import { takeSnapshot } from '../app/view/snapshot.ts';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import { renderPage } from './page.ts';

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
  try {
    replaceFile(file, renderPage(snapshot).html);
  } catch (error) {
    throw new OperatorError('report.unwritable', `Cannot write ${file}: ${errorMessage(error)}`);
  }
  return { file: resolve(file), bytes: fs.statSync(file).size, whole: snapshot.whole };
}
