/**
 * What the MCP servers of one root have spent since the operator last renewed their caps. Each piece of work has a
 * folder, which its server leases while the work goes on, so a server that was killed is told from one that is busy.
 */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { errorCode, OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import { isLeased, type Lease, takeLease } from '../store/lease.ts';
import { makePrivateFolder, privateFolder } from '../store/places.ts';

const TALLY = z.object({
  usd: z.number().min(0),
  tokens: z.number().min(0),
  /** The tokens of work whose cost is unknown. They are among `tokens` too. */
  unpricedTokens: z.number().min(0),
});
/** `held` is what the work may still come to. It is absent once the work has ended. */
const ENTRY = z.object({ spent: TALLY, held: TALLY.optional() });
const LOCK_TRIES = 100;

export type Tally = z.output<typeof TALLY>;
type Entry = z.output<typeof ENTRY>;

const NOTHING: Tally = { usd: 0, tokens: 0, unpricedTokens: 0 };

export interface Standing {
  /** By work that has ended. Absent when an entry cannot be read. */
  readonly spent: Tally | undefined;
  /** One for each piece of work that is under way, on any server. */
  readonly held: readonly Tally[];
}

export interface Account {
  readonly held: Tally;
  /** It is on disk when this returns. */
  record(spent: Tally): void;
  close(): void;
}

export function sum(tallies: readonly Tally[]): Tally {
  const total = (unit: keyof Tally): number => tallies.reduce((all, each) => all + each[unit], 0);
  return { usd: total('usd'), tokens: total('tokens'), unpricedTokens: total('unpricedTokens') };
}

/** No other server opens an account between `decide`, which may throw, and the hold that it chose. */
export function openAccount(home: string, decide: (standing: Standing) => Tally): Promise<Account> {
  return withLedger(home, async (ledger) => {
    const held = decide(survey(ledger).standing);
    const folder = join(ledger, randomUUID());
    fs.mkdirSync(folder);
    const lease = await waitForLease(folder);
    let spent = NOTHING;
    try {
      writeEntry(folder, { spent, held });
    } catch (error) {
      lease.release();
      throw error;
    }
    return {
      held,
      record(now: Tally): void {
        if (now.usd === spent.usd && now.tokens === spent.tokens) return;
        writeEntry(folder, { spent: now, held });
        spent = now;
      },
      close: lease.release,
    };
  });
}

/** Forgets the work that has ended, and gives the standing before that. Work under way still counts. */
export function clearLedger(home: string): Promise<Standing> {
  return withLedger(home, async (ledger) => {
    const { standing, ended } = survey(ledger);
    for (const folder of ended) fs.rmSync(folder, { recursive: true, force: true });
    return standing;
  });
}

async function withLedger<T>(home: string, work: (ledger: string) => Promise<T>): Promise<T> {
  const ledger = privateFolder(home, 'mcp');
  makePrivateFolder(home);
  fs.mkdirSync(ledger, { recursive: true });
  const lease = await waitForLease(ledger);
  return work(ledger).finally(lease.release);
}

async function waitForLease(folder: string): Promise<Lease> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const lease = await takeLease(folder);
    if (lease) return lease;
  }
  throw new OperatorError('mcp.busy', `Another process keeps ${folder} locked. Try again once it has ended.`);
}

function survey(ledger: string): { standing: Standing; ended: string[] } {
  const held: Tally[] = [];
  const ended = new Map<string, Tally | undefined>();
  for (const each of fs.readdirSync(ledger, { withFileTypes: true })) {
    if (!each.isDirectory()) continue;
    const folder = join(ledger, each.name);
    const entry = readEntry(folder);
    if (entry?.held && isLeased(folder)) held.push(entry.held);
    else ended.set(folder, entry?.held ? settle(folder) : entry?.spent);
  }
  const known = [...ended.values()].filter((spent) => spent !== undefined);
  return { standing: { held, spent: known.length === ended.size ? sum(known) : undefined }, ended: [...ended.keys()] };
}

/** The entry is read again, because its server may have added to it just before it let go. */
function settle(folder: string): Tally | undefined {
  const spent = readEntry(folder)?.spent;
  if (spent) writeEntry(folder, { spent });
  return spent;
}

function readEntry(folder: string): Entry | undefined {
  try {
    return ENTRY.parse(JSON.parse(fs.readFileSync(join(folder, 'entry.json'), 'utf8')));
  } catch (error) {
    // Its server died before the work began.
    return errorCode(error) === 'ENOENT' ? { spent: NOTHING } : undefined;
  }
}

function writeEntry(folder: string, entry: Entry): void {
  replaceFile(join(folder, 'entry.json'), JSON.stringify(entry));
}
