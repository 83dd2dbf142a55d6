/** The rules that look inside a changed file, where its path alone cannot decide. */
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Change, Entry } from '../core/tree.ts';
import { REDACTION } from '../policy/secrets/find.ts';
import { findAddedSecrets, swapsValueForMark } from '../policy/secrets/real-values.ts';
import { URL_PASSWORD } from '../policy/secrets/urls.ts';
import type { Operation } from './operation.ts';

/** A larger file is not searched for secrets, and cannot be a runner's settings. */
export const MAX_READ_BYTES = 16 << 20;
/** A report may quote a file as its writer saw it. */
const PROSE = /\.(?:md|markdown)$/i;

/** `all` is the whole diff, in which a secret may only have moved. `content` stands in for a file not yet stored. */
export async function judgeContent(
  operation: Operation,
  change: Change,
  all: readonly Change[],
  content?: string,
): Promise<Refusal | undefined> {
  const { services, grant } = operation;
  if (grant.role !== 'worker') return undefined;
  const name = JSON.stringify(change.path);
  const read = async (entry: Entry | undefined): Promise<string | undefined> =>
    entry?.kind === 'file' && entry.size <= MAX_READ_BYTES
      ? (await services.objects.readBlob(entry.hash)).toString()
      : undefined;
  const [before, after] = [await read(change.before), content ?? (await read(change.after))];
  if (after === undefined) return undefined;
  const { sieve } = services.record.boundary;
  if (before !== undefined && swapsValueForMark(sieve, before, after)) {
    return refuse(
      'real_value_overwrite',
      `This would put a mark in place of a real value in ${name}.`,
      'Use edit_file on the text around it.',
    );
  }
  const { secretRedacted } = services.record.state.containment;
  const gainsMark =
    secretRedacted && !PROSE.test(change.path) && after.includes(REDACTION) && !before?.includes(REDACTION);
  const gainsSecret = findAddedSecrets(sieve, after, (value) => before?.includes(value) ?? false).length > 0;
  if (!gainsMark && !gainsSecret) return undefined;
  const earlier: string[] = [];
  for (const other of all) earlier.push((await read(other.before)) ?? '');
  if (gainsMark && !earlier.some((text) => text.includes(REDACTION))) {
    return refuse(
      'real_value_overwrite',
      `${REDACTION} only stands for a secret that was withheld from you, so ${name} would not hold the real value. ` +
        'Move the text with a command such as mv, or have the code read the value from where it is.',
    );
  }
  const kinds = findAddedSecrets(sieve, after, (value) => earlier.some((text) => text.includes(value)));
  if (kinds.length === 0) return undefined;
  const forTests = kinds.includes(URL_PASSWORD) ? ' A made-up URL may have one at localhost or example.com.' : '';
  return refuse(
    'secret_write_refused',
    `${name} would gain a credential (${kinds.join(', ')}). Read it from the environment instead.${forTests}`,
  );
}
