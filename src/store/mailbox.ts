/** Where the operator leaves things for a run whose log another process holds. No sandboxed command can reach it. */

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../core/replace-file.ts';
import { makePrivateFolder, runPlaces } from './places.ts';

const LETTER_NAME = /^\d+-[0-9a-f]+$/;
const STOP = 'stop';

export interface Letter {
  readonly ref: string;
  readonly text: string;
}

export interface Mailbox {
  /** Durable once it returns. */
  post(letter: Letter): void;
  holds(letter: Letter): boolean;
  /** Oldest first. Only the holder of the run's lease may read and remove letters. */
  list(): Letter[];
  remove(letter: Letter): void;
  askToStop(): void;
  /** Whether there was a request to stop. */
  takeStop(): boolean;
}

export function newLetter(text: string): Letter {
  return { ref: `${Date.now()}-${randomBytes(6).toString('hex')}`, text };
}

export function mailboxOf(home: string, id: string): Mailbox {
  const folder = join(runPlaces(home, id).private, 'mailbox');
  const names = (): string[] => (fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []);
  const write = (name: string, text: string): void => {
    makePrivateFolder(home);
    replaceFile(join(folder, name), text, 0o600);
  };
  const remove = (name: string): void => fs.rmSync(join(folder, name), { force: true });
  return {
    post: ({ ref, text }) => write(ref, text),
    holds: ({ ref }) => names().includes(ref),
    list: () =>
      names()
        .filter((name) => LETTER_NAME.test(name))
        .map((ref) => ({ ref, text: fs.readFileSync(join(folder, ref), 'utf8') })),
    remove: ({ ref }) => remove(ref),
    askToStop: () => write(STOP, ''),
    takeStop(): boolean {
      const isAsked = names().includes(STOP);
      if (isAsked) remove(STOP);
      return isAsked;
    },
  };
}
