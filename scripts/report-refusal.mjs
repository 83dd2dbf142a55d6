// The Action's report when `verify` ended without one of its own. Usage: report-refusal.mjs OUTPUT_FILE REPORT_FOLDER
import fs from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const [outputFile = '', folder = ''] = process.argv.slice(2);
const hasKey = Object.entries(process.env).some(([name, value]) => name.endsWith('_API_KEY') && value);
const detail = stripVTControlCharacters(fs.readFileSync(outputFile, 'utf8').slice(-8000))
  .replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
  .trim();
const summary = 'The change was not judged.';
const notes = [];
if (/(?:claims|description)\.md/.test(detail)) {
  notes.push("That file is the action's input, usually the pull request's description. Edit it, and run again.");
}
if (!process.env.MODELS && !hasKey) {
  notes.push(
    "The step has no key, such as ANTHROPIC_API_KEY. Add one to the repository's secrets and the step's env. " +
      "GitHub gives no secrets to a pull request from a fork, and only Dependabot's own to one from Dependabot.",
  );
}

const text = [summary, detail, ...notes.map((note) => `Note: ${note}`)].join('\n');
const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
const xml = text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const json = {
  ...{ verify_report_version: 1, status: 'cannot_verify', exit_code: 2, generated: new Date().toISOString() },
  ...{ summary, detail, notes, checks: [], base_checks: [], claims: [], left_out: [], regressions: [], verdict: null },
};
const files = {
  'report.md': `# Verification report: CANNOT VERIFY\n\n${fence}text\n${text}\n${fence}`,
  'report.json': JSON.stringify(json, null, 2),
  'junit.xml': `<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="1" failures="0" errors="1">
  <testsuite name="verify" tests="1" failures="0" errors="1">
    <testcase classname="verify" name="inputs"><error message="${summary}">${xml}</error></testcase>
  </testsuite>
</testsuites>`,
};
fs.mkdirSync(folder, { recursive: true });
for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(folder, name), `${content}\n`);
