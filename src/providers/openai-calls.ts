import { asCount, asFields, asText, type Fields, isFields, parseJson } from './json.ts';

/** A tool call that is still arriving. */
export interface PartialCall {
  id: string;
  name: string;
  args: string;
  readonly index: number | undefined;
  /** Fields that the protocol does not define, such as Gemini's thought signature. */
  extras: Fields;
}

/** Adds one streamed fragment to `calls`. Servers omit `index`, send 0 for every call, and repeat or renew ids. */
export function gatherCall(calls: PartialCall[], fragment: unknown, repairs: Set<string>): void {
  const { index: sentIndex, id: sentId, type: _type, function: fn, ...rest } = asFields(fragment);
  const { name: sentName, arguments: sentArgs } = asFields(fn);
  const index = asCount(sentIndex);
  const id = asText(sentId);
  const name = asText(sentName);
  const args = typeof sentArgs === 'string' || sentArgs == null ? (sentArgs ?? '') : JSON.stringify(sentArgs);
  if (isFields(sentArgs)) repairs.add('arguments_as_object');
  const extras = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null));
  const piece: PartialCall = { id, name, args, index, extras };
  const inSlot = (call: PartialCall): boolean => index === undefined || (call.index ?? index) === index;
  const open =
    (id && calls.findLast((call) => call.id === id && inSlot(call))) ||
    calls.findLast(inSlot) ||
    (name || id ? undefined : calls.at(-1));
  if (open && resends(open, piece)) {
    repairs.add('arguments_resent');
    open.args = '';
  } else if (!open || startsAnother(open, piece)) {
    if (!id && !name && !args) return;
    if (open) repairs.add('calls_separated');
    calls.push(piece);
    return;
  }
  open.id ||= id;
  if (name !== open.name) open.name += name;
  open.args += args;
  open.extras = { ...open.extras, ...extras };
}

/** Some proxies open a call with `{}` and then stream its arguments, or close it by sending all of it again. */
function resends(open: PartialCall, piece: PartialCall): boolean {
  const sameCall = piece.id ? piece.id === open.id && [open.name, ''].includes(piece.name) : piece.name === '';
  if (!sameCall || !piece.args.startsWith('{')) return false;
  return open.args === '{}' || (open.args === piece.args && parseJson(open.args) !== undefined);
}

function startsAnother(open: PartialCall, piece: PartialCall): boolean {
  if (piece.id && open.id && piece.id !== open.id) return piece.name !== '' || piece.args === '';
  if (!piece.name || !open.name) return false;
  const opens = piece.name !== open.name || piece.args.trimStart().startsWith('{');
  return opens && open.args.trimEnd().endsWith('}') && parseJson(open.args) !== undefined;
}
