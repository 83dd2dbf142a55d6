/** Scripted contenders, and a scripted verifier that compares them. */
import { call, type Play, type ScriptedReply, type SeenRequest, verdict } from './model-server.ts';

export const isRetry = ({ task }: SeenRequest) => task.includes('The last attempt did not pass');
export const isComparison = ({ task }: SeenRequest) => task.includes('## Your choice');

/**
 * Each new conversation accepts, and then plays the next of these lists. None is answered until all have asked, so they
 * must run at once. Which contender gets which list is left to chance.
 */
export function contending(...plays: Play[][]): (request: SeenRequest) => Play | Promise<Play> {
  let started = 0;
  let release = () => {};
  const together = new Promise<void>((resolve) => {
    release = resolve;
  });
  return async ({ step, raw }) => {
    if (step > 0) return [{}, ...(plays[Number(/PLAY-(\d+)/.exec(raw)?.[1]) % plays.length] ?? [])];
    const note = `PLAY-${started++}`;
    if (started === plays.length) release();
    await together;
    return call('accept_task', { note });
  };
}

/** Chooses the contender whose diff holds `mark`. */
export function preferring(mark: string, { task }: SeenRequest): ScriptedReply {
  const sections = task.split(/^## Contender /m).slice(1);
  return verdict(...sections.map((section) => (section.includes(mark) ? 'met' : 'unmet')));
}
