import { errorCode, errorMessage, OperatorError, type Problem } from '../core/problem.ts';
import type { Answer, Context } from './answer.ts';
import { block, type Line, toned } from './terminal.ts';

const SYSTEM_REMEDIES: Readonly<Record<string, string>> = {
  ENOSPC: 'The disk is full. Free some space, then try again.',
  EDQUOT: 'Your disk quota is used up. Free some space, then try again.',
  EACCES: 'You may not use that path. Mend its owner or mode, then try again.',
  EPERM: 'You may not use that path. Mend its owner or mode, then try again.',
  EROFS: 'That file system is read-only. Move the project to one that can be written.',
  EMFILE: 'Too many files are open. Raise the limit (ulimit -n), then try again.',
  EPIPE: 'The program that was reading the output has closed it.',
};

export function describeProblem({ severity, file, path, code, message, line, column }: Problem): Line {
  const warning = severity === 'warning';
  const text = `- ${file}:${path}: [${code}] ${warning ? 'warning: ' : ''}${message} (${file}:${line}:${column})`;
  return warning ? toned('warn', text) : text;
}

/** Only a bug shows its stack. `runId` names a run that had started, and can be resumed. */
export function answerError(error: unknown, context: Context, runId?: string): Answer {
  const { code, message, next, problems } = error instanceof OperatorError ? error : explain(error);
  const advice = next ?? (runId && `harnessie resume ${runId}`);
  const command = advice ? context.pasteable(advice) : null;
  const [first, ...rest] = message.split('\n');
  const data = { status: 'error', run_id: runId ?? null, error: { code, message, problems }, next: command };
  const aside = [
    toned('bad', `✗ ${first}`),
    ...(rest.length > 0 ? block(rest.join('\n'), '  ') : []),
    ...problems.map(describeProblem),
    ...(command ? [`  Next: ${command}`] : []),
  ];
  return { exit: 2, data, aside };
}

function explain(error: unknown): OperatorError {
  const code = errorCode(error);
  if (code !== undefined && /^E[A-Z]+$/.test(code)) {
    return new OperatorError(code, `${errorMessage(error)}\n${SYSTEM_REMEDIES[code] ?? ''}`.trim());
  }
  const stack = error instanceof Error ? error.stack : String(error);
  return new OperatorError('internal', `Harnessie stopped on a bug of its own. Please report it:\n${stack}`);
}
