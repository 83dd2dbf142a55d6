/** The viewer as one document. The server and the HTML report send the same one, and neither loads anything else. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { packagePath } from '../core/package-path.ts';
import type { Snapshot } from '../reports/viewer/shapes.ts';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#4f5bd5"/><path d="M5 4v8M11 4v8M5 8h6" stroke="#fff" stroke-width="2"/></svg>`;

const REPORT_OPENING = /^\uFEFF?<!doctype html>\s+<html lang="en">\s+<meta charset="utf-8">\s+<meta http-equiv=/;
const REPORT_PARTS = ['<title>Harnessie</title>', '<script type="application/json" id="embedded">{"id":'];

/** Whether a file that starts like this is a report, of this version or an earlier one. */
export function isReport(start: string): boolean {
  return REPORT_OPENING.test(start) && REPORT_PARTS.every((part) => start.includes(part));
}

/** With `embedded`, the page asks no server and can change nothing. */
export function renderPage(embedded?: Snapshot): { html: string; policy: string } {
  const [script = '', style = ''] = ['main.js', 'style.css'].map((name) =>
    fs.readFileSync(packagePath('dist/web', name), 'utf8'),
  );
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    'img-src data:',
    `connect-src ${embedded ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
  // Without a "<", no text can end the element or open a comment in it.
  const data = embedded && JSON.stringify(embedded).replaceAll('<', '\\u003c');
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Harnessie</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<body>
<noscript>This page needs JavaScript. It loads nothing from outside.</noscript>
<div id="app"></div>
${data ? `<script type="application/json" id="embedded">${data}</script>` : ''}
<script>${script}</script>
`;
  return { html, policy };
}
