/** Reads shell text for what it starts. Nothing is expanded, so a path held in a variable is missed. */
import { posix } from 'node:path';

export type Call = { readonly folder: string } & (
  | { readonly kind: 'file'; readonly path: string }
  | { readonly kind: 'shell'; readonly text: string }
  | { readonly kind: 'script'; readonly name: string; readonly everywhere: boolean }
  | { readonly kind: 'make'; readonly file: string | undefined; readonly targets: string[] }
);

/** A comment, an operator or a word. Unlike a shell it accepts anything, since scripts hold syntax of every kind. */
const TOKEN = /#.*|[;&|()\n]|(?:"[^"]*"?|'[^']*'?|[^\s;&|()"'])+/g;
const WRAPPER =
  /^(?:\w+=.*|env|cross-env|exec|time|timeout|nice|npx|bunx|c8|nyc|xvfb-run|dotenv|uv|poetry|pipenv|pdm|hatch|if|then|else|do|[!{])$/s;
const SHELL = /^(?:(?:ba|da|z)?sh|shell|source|\.)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|babel-node|bun|deno|zx|python[\d.]*|coverage|perl|ruby)$/;
const MANAGER = /^(?:npm|pnpm|yarn|bun|turbo|lerna)$/;
const RUNNER = /^(?:jest|vitest|mocha|ava|karma|playwright|cypress|tap|tape|jasmine|pytest|tox)$/;
const LOADS = /^(?:-r|--(?:require|import|loader|experimental-loader|test-reporter|env-file|test-global-setup))$/;
const CONFIGURES = /^(?:-c|--(?:config|config-file|file|setupFiles|setupFilesAfterEnv|globalSetup|reporter))$/;
const TAKES_VALUE = /^(?:-[WXCo]|--(?:conditions|source|rcfile|with|prefix|dir|cwd|filter|workspace|scope))$/;
/** A check that starts one of these is running the source under test. */
const PRODUCT_ENTRY = /^(?:\.\/)?(?:src|lib|bin|app|dist)\/(?!.*(?:test|spec|check|verify|lint))/i;
const EVERYWHERE = /^(?:-w|-ws|-r|-F|--(?:workspaces?|recursive|filter)(?:=.*)?|workspaces?|turbo|lerna)$/;

export function readCalls(text: string, start: string): Call[] {
  const calls: Call[][] = [];
  const outer: string[] = [];
  let folder = start;
  let words: string[] = [];
  for (const token of [...(text.replace(/\\\r?\n/g, ' ').match(TOKEN) ?? []), ';']) {
    if (token.startsWith('#')) continue;
    if (!/^[;&|()\n]$/.test(token)) {
      words.push(token.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
      continue;
    }
    if (words[0] !== 'cd') calls.push(readCommand(words, folder));
    else if (!/[$`]/.test(words[1] ?? '$')) folder = enter(folder, words[1]);
    if (token === '(') outer.push(folder);
    if (token === ')') folder = outer.pop() ?? folder;
    words = [];
  }
  return calls.flat();
}

function enter(folder: string, name = '.'): string {
  return posix.join(folder, name, '.');
}

function readCommand(words: string[], folder: string): Call[] {
  const at = words.findIndex((word, index) => !isWrapping(word, words[index - 1], words[index + 1]));
  const [first, ...rest] = at < 0 ? [] : words.slice(at);
  if (first === undefined) return [];
  const program = posix.basename(first);
  const args = rest.flatMap(splitOption);
  const toFiles = (paths: string[]): Call[] => paths.map((path) => ({ kind: 'file', folder, path }));
  if (/^g?make$/.test(program)) return [readMake(args, folder)];
  if (/^(?:npm-run-all|run-s|run-p|concurrently)$/.test(program)) {
    return listOperands(args).map((word) => {
      const text = program === 'concurrently' ? word.replace(/^npm:/, 'npm run ') : `npm run ${word}`;
      return { kind: 'shell', folder, text };
    });
  }
  if (SHELL.test(program)) {
    const inline = listValues(args, /^-[a-z]*c$/).map((text): Call => ({ kind: 'shell', folder, text }));
    if (inline.length > 0 || args[0] === '-n') return inline;
    return toFiles(listOperands(args.filter((word) => word !== 'pipefail')).slice(0, 1));
  }
  const calls = toFiles(first.includes('/') ? [first] : []);
  if (MANAGER.test(program)) calls.push(...readManager(program, args, folder));
  if (RUNNER.test(program) || args.some((word) => RUNNER.test(word))) {
    calls.push(...toFiles([...listValues(args, LOADS), ...listValues(args, CONFIGURES)]));
  }
  if (INTERPRETER.test(program)) {
    for (const name of listValues(args, /^--run$/)) calls.push({ kind: 'script', folder, name, everywhere: false });
    calls.push(
      ...toFiles([...listValues(args, LOADS), ...findEntry(args).filter((path) => !PRODUCT_ENTRY.test(path))]),
    );
  }
  return calls;
}

/** An unknown option stays whole, so that its value is not taken for an operand. */
function splitOption(word: string): string[] {
  const [, name = '', value = ''] = /^(--[\w-]+)=(.*)/s.exec(word) ?? [];
  return [LOADS, CONFIGURES, TAKES_VALUE, /^--(?:run|makefile|directory)$/].some((known) => known.test(name))
    ? [name, value]
    : [word];
}

/** Words before the program: variables, wrappers such as `npx` and `uv run`, and their options. */
function isWrapping(word: string, previous: string | undefined, next: string | undefined): boolean {
  if (WRAPPER.test(word) || (MANAGER.test(word) && next === 'exec')) return true;
  return previous !== undefined && (/^(?:-|\d|run$)/.test(word) || TAKES_VALUE.test(previous));
}

function findEntry(args: string[]): string[] {
  const [entry] = listOperands(args).filter((word) => word !== 'run');
  if (entry === undefined) return [];
  const options = args.slice(0, args.indexOf(entry));
  if (options.some((word) => /^(?:-[cep]|--(?:check|eval|print|run))$/.test(word))) return [];
  return options.includes('-m') ? [`${entry.replaceAll('.', '/')}.py`] : [entry];
}

function readManager(program: string, args: string[], start: string): Call[] {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const folder = enter(start, listValues(own, /^(?:-C|--(?:prefix|dir|cwd))$/)[0]);
  const everywhere = [program, ...own].some((word) => EVERYWHERE.test(word));
  const words = own.filter((word, at) => !word.startsWith('-') && !TAKES_VALUE.test(own[at - 1] ?? ''));
  const names = words.slice(words.findIndex((word) => /^run(?:-script)?$/.test(word)) + 1);
  // Over workspaces a package's name may come first, and protecting a script that does not exist costs nothing.
  return (everywhere ? names : names.slice(0, 1)).map((name) => ({ kind: 'script', folder, name, everywhere }));
}

function readMake(args: string[], folder: string): Call {
  const words = args.flatMap((word) => /^(-[Cf])(.+)/.exec(word)?.slice(1) ?? [word]);
  const [file] = listValues(words, /^(?:-f|--file|--makefile)$/);
  const [directory] = listValues(words, /^(?:-C|--directory)$/);
  const targets = words.filter(
    (word, at) => !/^-|=|^\d+$/.test(word) && !/^(?:-[Cf]|--(?:file|makefile|directory))$/.test(words[at - 1] ?? ''),
  );
  return { kind: 'make', folder: enter(folder, directory), file, targets };
}

function listValues(args: string[], option: RegExp): string[] {
  return args.filter((_, at) => option.test(args[at - 1] ?? ''));
}

function listOperands(args: string[]): string[] {
  return args.filter((word, at) => {
    const previous = args[at - 1] ?? '';
    return !word.startsWith('-') && !LOADS.test(previous) && !TAKES_VALUE.test(previous);
  });
}
