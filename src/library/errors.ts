import { errorCode, errorMessage, OperatorError } from '../core/problem.ts';
import { HarnessieError } from './public-error.ts';

export function toPublicError(error: unknown, runId?: string): HarnessieError {
  if (error instanceof HarnessieError) return error;
  if (error instanceof OperatorError) {
    return new HarnessieError(error.code, error.message, { next: error.next, problems: error.problems, runId });
  }
  const code = errorCode(error)?.match(/^E[A-Z]+$/)?.[0] ?? 'internal';
  return new HarnessieError(code, errorMessage(error), { runId, cause: error });
}

export async function withPublicErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw toPublicError(error);
  }
}
