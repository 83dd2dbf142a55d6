/** Where the page's data comes from: the server, or the snapshot that an HTML report holds. */
import { useEffect, useState } from 'preact/hooks';
import type { Done } from '../../reports/viewer/acts.ts';
import type { Snapshot } from '../../reports/viewer/shapes.ts';

const POLL_MS = 1000;
const RETRY_MS = 2000;

export interface Trouble {
  readonly message: string;
  readonly next?: string;
}
export type Outcome<T> = { data: T; error?: undefined } | { data?: undefined; error: Trouble };
/** After a failure, `data` is the last that did arrive. */
export type Loaded<T> = { data?: T; error?: Trouble };

export const snapshot: Snapshot | null = JSON.parse(document.getElementById('embedded')?.textContent ?? 'null');

/** Takes the token out of the address, so that a copied link holds none. Storage is this port's alone, unlike a cookie. */
export function adoptToken(): void {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (token === undefined) return;
  localStorage.setItem('token', token);
  history.replaceState(null, '', '#/');
}

async function request<T>(path: string, init: RequestInit = {}): Promise<Outcome<T>> {
  try {
    const headers = { authorization: `Bearer ${localStorage.getItem('token')}` };
    const response = await fetch(`/api${path}`, { ...init, headers });
    const body = await response.json();
    return response.ok ? { data: body } : body;
  } catch {
    return { error: { message: 'The viewer does not answer. Runs go on without it.', next: 'harnessie ui' } };
  }
}

/** `run` is absent for what belongs to no run, and `path` is then empty for the list of runs. */
function addressOf(run: string | undefined, path: string): string {
  return run === undefined ? path || '/runs' : `/runs/${encodeURIComponent(run)}${path}`;
}

export async function get<T>(run: string | undefined, path = ''): Promise<Outcome<T>> {
  if (!snapshot) return request(addressOf(run, path));
  const answer = snapshot.answers[path] as object | undefined;
  if (!answer) return { error: { message: 'This report does not hold that part of the run.', next: 'harnessie ui' } };
  return ('error' in answer ? answer : { data: answer }) as Outcome<T>;
}

export async function post(run: string | undefined, path: string, body: object = {}): Promise<Outcome<Done>> {
  const init = { method: 'POST', body: JSON.stringify(body) };
  const outcome = await request<Done>(addressOf(run, path), init);
  dispatchEvent(new Event('answered'));
  return outcome;
}

/** Fetches again when `version` changes, and after a failure. One request is out at a time, however fast that is. */
export function useAnswer<T>(run: string | undefined, path: string, version: unknown): Loaded<T> {
  const address = `${run}${path}`;
  const [held, setHeld] = useState<Loaded<T> & { address?: string; version?: unknown; isDue?: boolean }>({});
  const isStale = held.address !== address || held.version !== version || held.isDue === true;
  useEffect(() => {
    if (!held.error || isStale || snapshot) return undefined;
    const timer = setTimeout(() => setHeld({ ...held, isDue: true }), RETRY_MS);
    return (): void => clearTimeout(timer);
  }, [isStale, held]);
  useEffect(() => {
    let isWanted = isStale;
    if (isStale)
      void get<T>(run, path).then(({ data, error }) => {
        const kept = held.address === address ? held.data : undefined;
        const isSame = JSON.stringify(data) === JSON.stringify(kept);
        if (isWanted) setHeld({ address, version, error, data: error || isSame ? kept : data });
      });
    return (): void => {
      isWanted = false;
    };
  }, [address, isStale, held]);
  return held.address === address ? held : {};
}

/** Keeps an answer current while the page is in view. */
export function useLive<T>(run: string | undefined): Loaded<T> {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (snapshot) return undefined;
    const advance = (): void => setTick((last) => last + (document.hidden ? 0 : 1));
    const timer = setInterval(advance, POLL_MS);
    const events = new AbortController();
    addEventListener('answered', advance, { signal: events.signal });
    return (): void => {
      clearInterval(timer);
      events.abort();
    };
  }, []);
  return useAnswer(run, '', tick);
}
