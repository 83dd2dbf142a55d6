import type { LoggedEvent } from '../core/events.ts';

export function describeEffort({ model, provider, asked, sent }: LoggedEvent<'effort_changed'>): string {
  if (sent === 'default')
    return `${model} was sent no effort setting, in place of ${asked}, so it used its own default.`;
  const remedy = ' For tools with reasoning, set its provider to openai-responses.';
  const isTurnedOff = sent === 'none' && provider === 'openai-compat';
  return `${model} ran at effort ${sent}, in place of ${asked}.${isTurnedOff ? remedy : ''}`;
}
