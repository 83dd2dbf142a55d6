// A preload that kills its process at one append to events.jsonl: node --import './kill.mjs?append=7&keep=0.5'.
// `keep` is the share of that append's bytes that reaches the disk first.
import fs from 'node:fs';

const query = new URL(import.meta.url).searchParams;
const keep = Number(query.get('keep'));
let remaining = Number(query.get('append'));
let log;
const { openSync, appendFileSync } = fs;

fs.openSync = (path, flags, mode) => {
  const descriptor = openSync(path, flags, mode);
  if (flags === 'a' && String(path).endsWith('/events.jsonl')) log = descriptor;
  return descriptor;
};

// Appends that coincide share one write, so they are counted by their last lines. The count is then the same each time.
fs.appendFileSync = (file, text, options) => {
  if (file !== log) return appendFileSync(file, text, options);
  let append = '';
  for (const line of text.split(/(?<=\n)/)) {
    append += line;
    if (line === '\n' || JSON.parse(line).more) continue;
    const bytes = Buffer.from(append);
    const fatal = --remaining === 0;
    appendFileSync(file, fatal ? bytes.subarray(0, Math.floor(bytes.length * keep)) : bytes);
    if (fatal) process.kill(process.pid, 'SIGKILL');
    append = '';
  }
};
