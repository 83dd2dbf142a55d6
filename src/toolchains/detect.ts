import fs from 'node:fs';
import { join } from 'node:path';

export interface DetectedTests {
  /** A shell line, to be run from the folder. */
  readonly command: string;
  readonly runner: string;
  /** The files in the folder that decide what the command runs. */
  readonly configFiles: string[];
}

/** npm's placeholder, and scripts such as `echo ok` or `exit 0`, whose result does not depend on the code. */
const IDLE_STEP = /^(?:echo\b.*|exit(?:\s+\d+)?|true|false|:)?$/;
const PYTEST_SECTIONS = {
  'pyproject.toml': /^\s*\[tool\.pytest[.\]]/m,
  'tox.ini': /^\s*\[pytest\]/m,
  'setup.cfg': /^\s*\[tool:pytest\]/m,
};
const PYTEST_FILES = [
  'pytest.ini',
  '.pytest.ini',
  'pytest.toml',
  'conftest.py',
  'tests/conftest.py',
  'test/conftest.py',
];
const PYTHON_TEST = /(?:^|\/)(?:test_[^/]*|[^/]*_test)\.py$/;

/** How a project runs its tests, read from its files without running any. A language's own runner wins over make. */
export function detectTestCommand(folder: string): DetectedTests | undefined {
  return (
    detectNode(folder) ??
    detectByManifest(folder, 'Cargo.toml', 'cargo', 'cargo test') ??
    detectByManifest(folder, 'go.mod', 'go', 'go test ./...') ??
    detectPytest(folder) ??
    detectMake(folder)
  );
}

function detectNode(folder: string): DetectedTests | undefined {
  const manifest = parseManifest(readText(folder, 'package.json'));
  const script = manifest?.scripts?.test;
  if (typeof script !== 'string' || script.split(/&&|\|\||[;\n]/).every((step) => IDLE_STEP.test(step.trim()))) {
    return undefined;
  }
  const declared = /^(npm|pnpm|yarn)@/.exec(String(manifest?.packageManager))?.[1];
  const locked = isFile(folder, 'pnpm-lock.yaml') ? 'pnpm' : isFile(folder, 'yarn.lock') ? 'yarn' : 'npm';
  const runner = declared ?? locked;
  return { command: `${runner} test`, runner, configFiles: ['package.json'] };
}

function parseManifest(text: string): { scripts?: { test?: unknown }; packageManager?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function detectByManifest(folder: string, file: string, runner: string, command: string): DetectedTests | undefined {
  return isFile(folder, file) ? { command, runner, configFiles: [file] } : undefined;
}

function detectPytest(folder: string): DetectedTests | undefined {
  const configFiles = [
    ...PYTEST_FILES.filter((file) => isFile(folder, file)),
    ...Object.entries(PYTEST_SECTIONS)
      .filter(([file, section]) => section.test(readText(folder, file)))
      .map(([file]) => file),
  ];
  if (configFiles.length === 0 && !hasPythonTests(folder)) return undefined;
  const python = ['.venv/bin/python', 'venv/bin/python'].find((file) => isFile(folder, file)) ?? 'python3';
  // Unlike the `pytest` program, the module can import a project that is not installed.
  return { command: `${python} -m pytest`, runner: 'pytest', configFiles };
}

function hasPythonTests(folder: string): boolean {
  return ['.', 'tests', 'test'].some((name) => {
    const path = join(folder, name);
    if (!fs.existsSync(path) || !fs.statSync(path).isDirectory()) return false;
    return fs.readdirSync(path, { recursive: name !== '.', encoding: 'utf8' }).some((file) => PYTHON_TEST.test(file));
  });
}

function detectMake(folder: string): DetectedTests | undefined {
  const file = ['GNUmakefile', 'Makefile', 'makefile'].find((name) => isFile(folder, name));
  if (file === undefined) return undefined;
  const text = readText(folder, file);
  const target = ['test', 'check'].find((name) => new RegExp(`^${name}[ \\t]*:(?!:?=)`, 'm').test(text));
  return target === undefined ? undefined : { command: `make ${target}`, runner: 'make', configFiles: [file] };
}

function isFile(folder: string, name: string): boolean {
  const path = join(folder, name);
  return fs.existsSync(path) && fs.statSync(path).isFile();
}

function readText(folder: string, name: string): string {
  return isFile(folder, name) ? new TextDecoder().decode(fs.readFileSync(join(folder, name))) : '';
}
