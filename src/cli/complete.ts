import { resolve } from 'node:path';
import type { Command, Option } from 'commander';
import { listRunHomes } from '../run/homes.ts';
import { LAST } from '../run/run-names.ts';
import { findCommand } from './help.ts';

/** A shell inserts a candidate as it is, and a repository can name a run's folder anything. */
const PLAIN_WORD = /^[\w.-]+$/;

/** What the last of `words` could become. With no candidate, the shell offers files. */
export function complete(program: Command, words: readonly string[]): string[] {
  const typed = words.at(-1) ?? '';
  let command = program;
  let root = '.';
  let position = 0;
  let wantsValue: Option | undefined;
  for (const word of words.slice(0, -1)) {
    // bash splits `--flag=value` into three words.
    if (wantsValue && word === '=') continue;
    if (wantsValue?.long === '--root') root = word;
    if (wantsValue) wantsValue = undefined;
    else if (word.startsWith('-')) wantsValue = command.options.find(({ long, required }) => long === word && required);
    else if (command !== program) position += 1;
    else command = findCommand(program, word) ?? program;
  }

  function list(): readonly string[] {
    const help = command.createHelp();
    if (wantsValue) return wantsValue.argChoices ?? [];
    if (typed.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    if (command === program || command.name() === 'help')
      return help.visibleCommands(program).map((each) => each.name());
    const argument = command.registeredArguments[position];
    if (argument?.name() === 'run_id') return listRunNames(resolve(root));
    return argument?.argChoices ?? [];
  }
  return list().filter((word) => word.startsWith(typed) && PLAIN_WORD.test(word));
}

function listRunNames(root: string): string[] {
  const ids = listRunHomes(root).map(({ runId }) => runId);
  return ids.length > 0 ? [...ids, LAST] : [];
}
