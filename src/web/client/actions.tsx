/** Whatever the page can do to a run. A report can do none of it. */
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Command } from './parts.tsx';
import { type Outcome, post, snapshot } from './source.ts';
import { Text } from './text.tsx';

const SHOWN_MS = 8000;
type Said = Outcome<{ message: string }>;

/** The outcome goes to `Toast`, as an answered item leaves the page. */
export function useAction(run: string): [busy: boolean, act: (path: string, body?: object) => Promise<boolean>] {
  const [busy, setBusy] = useState(false);
  async function act(path: string, body?: object): Promise<boolean> {
    setBusy(true);
    const detail = await post(run, path, body);
    setBusy(false);
    dispatchEvent(new CustomEvent('said', { detail }));
    return !detail.error;
  }
  return [busy, act];
}

export function ResumeButton({ id, primary }: { id: string; primary: boolean }): JSX.Element | null {
  const [busy, act] = useAction(id);
  if (snapshot) return null;
  return (
    <button type="button" class={primary ? 'primary' : ''} disabled={busy} onClick={() => act('/resume')}>
      {busy ? 'Resuming…' : 'Resume'}
    </button>
  );
}

/** A failure stays until it is dismissed. */
export function Toast(): JSX.Element {
  const [said, setSaid] = useState<Said | undefined>(undefined);
  useEffect(() => addEventListener('said', (event) => setSaid((event as CustomEvent<Said>).detail)), []);
  useEffect(() => {
    const timer = said?.data && setTimeout(() => setSaid(undefined), SHOWN_MS);
    return (): void => clearTimeout(timer);
  }, [said]);
  return (
    <div class="toasts" aria-live="polite">
      {said && (
        <div class={`toast notice ${said.error ? 'bad' : 'good'}`}>
          <div class="grow">
            <p>
              <Text of={(said.error ?? said.data).message} />
            </p>
            {said.error?.next && <Command text={said.error.next} />}
          </div>
          <button type="button" class="quiet" onClick={() => setSaid(undefined)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
