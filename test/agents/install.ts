/** Installs each preset's agent from its makers' package, into a scratch folder or the one that TEST_AGENTS names. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    /** The whole PATH of a run, with the agents first. */
    agentsPath: string;
  }
}

const PACKAGES = {
  claude: '@anthropic-ai/claude-code@2.1',
  codex: '@openai/codex@0.177',
  opencode: 'opencode-ai@1.19',
  pi: '@earendil-works/pi-coding-agent@1.11',
};

export default function install({ provide }: TestProject) {
  if (process.platform !== 'linux') throw new Error('These tests need Linux, with bubblewrap.');
  const node = resolve(process.env.TEST_AGENTS_NODE || process.execPath);
  const version = execFileSync(node, ['--print', 'process.versions.node'], { encoding: 'utf8' }).trim();
  if (version.localeCompare('22.19', 'en', { numeric: true }) < 0)
    throw new Error(`pi needs Node 22.19 or later, and this is ${version}. Set TEST_AGENTS_NODE to the path of one.`);

  const kept = process.env.TEST_AGENTS;
  const folder = kept ? resolve(kept) : fs.mkdtempSync('/var/tmp/harnessie-agents-');
  const remove = () => void (kept || fs.rmSync(folder, { recursive: true, force: true }));
  const bin = join(folder, 'node_modules/.bin');
  const missing = Object.entries(PACKAGES).filter(([program]) => !fs.existsSync(join(bin, program)));
  try {
    const words = ['install', '--no-audit', '--no-fund', '--prefix', folder, ...missing.map(([, name]) => name)];
    if (missing.length > 0) execFileSync('npm', words, { stdio: 'inherit' });
  } catch (error) {
    remove();
    throw error;
  }
  for (const name of Object.values(PACKAGES).map((each) => each.replace(/@[\d.]+$/, ''))) {
    const manifest = JSON.parse(fs.readFileSync(join(folder, 'node_modules', name, 'package.json'), 'utf8'));
    console.log(`${name} ${manifest.version}`);
  }
  provide('agentsPath', [bin, dirname(node), '/usr/bin', '/bin'].join(':'));
  return remove;
}
