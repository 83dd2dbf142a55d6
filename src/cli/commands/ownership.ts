import type { Command } from 'commander';
import { quote } from 'shlex';
import { type Answer, type Context, deliver, makeContext } from '../answer.ts';
import { answerWith } from '../command.ts';
import { answerError } from '../failure.ts';
import { print, printAside, printJson, toned } from '../terminal.ts';

export function addOwnership(program: Command): void {
  const ownership = program
    .command('ownership')
    .description('say whether an agent may write a path, and why')
    .argument('<path>', 'relative to the workspace')
    .requiredOption('--agent <name>', 'the role that would write it')
    .option('--json', 'print one JSON object instead of text');
  // Not through `answerWith`: this JSON is a versioned format of its own, with these keys and no others.
  ownership.action(async (path: string) => {
    const { root, json, agent } = ownership.optsWithGlobals<{ root: string; json?: true; agent: string }>();
    const context = makeContext(root, json === true);
    await explain(context, path, agent).catch((error) => deliver(answerError(error, context), context));
  });
  answerWith(
    program
      .command('release')
      .description('drop the claims on files, so that the next agent to write one owns it')
      .argument('<paths...>', 'relative to the workspace'),
    release,
  );
}

async function explain(context: Context, written: string, agent: string): Promise<void> {
  const { explainOwnership } = await import('../../app/project/ownership.ts');
  const { path, decision, doubts } = explainOwnership(context.root, written, agent);
  const { allowed, owner, pattern, reason, remedy, source } = decision;
  printAside(doubts.map((doubt) => toned('warn', doubt)));
  if (context.json) {
    printJson({ agent, allowed, owner, path, pattern, reason, remedy, schema_version: 1, source });
    return;
  }
  const mend =
    source === 'first_writer'
      ? `To free it: ${context.pasteable('harnessie release')} ${quote(path.startsWith('-') ? `./${path}` : path)}`
      : 'To allow it, edit the lanes in OWNERSHIP.yaml.';
  print([
    allowed ? `✓ allowed: ${agent} may write ${path}` : toned('bad', `✗ denied: ${agent} may not write ${path}`),
    `  ${reason}`,
    `  source: ${source}${remedy ? `, remedy: ${remedy}` : ''}`,
    ...(allowed ? [] : [`  ${mend}`]),
  ]);
}

async function release(context: Context, [paths]: [string[]]): Promise<Answer> {
  const { releaseClaims } = await import('../../app/project/ownership.ts');
  const data = { status: 'ok', released: releaseClaims(context.root, paths) };
  const lines = data.released.map(({ path, owner }) =>
    owner === null
      ? toned('warn', `${path} has no claim to release.`)
      : `✓ Released ${path}, which ${owner} had claimed.`,
  );
  return { exit: 0, data, lines };
}
