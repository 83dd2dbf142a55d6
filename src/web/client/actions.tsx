/** How the page acts on a run, and says what came of it. A report can do none of it. */
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Done } from '../../reports/viewer/acts.ts';
import type { RunRow } from '../../reports/viewer/shapes.ts';
import { Button } from './button.tsx';
import { Command } from './parts.tsx';
import { type Outcome, post, snapshot } from './source.ts';
import { Text } from './text.tsx';

const SHOWN_MS = 8000;
type Said = Outcome<Done>;
type Act = (path: string, body?: object) => Promise<Done | undefined>;

function say(detail: Said | undefined): void {
  dispatchEvent(new CustomEvent('said', { detail }));
}

/** The outcome goes to `Toast`, as an answered item leaves the page. `act` gives nothing if it was refused. */
export function useAction(run: string | undefined): [busy: boolean, act: Act] {
  const [busy, setBusy] = useState(false);
  // A second click can come before the button is drawn as disabled.
  const isOut = useRef(false);
  async function act(path: string, body?: object): Promise<Done | undefined> {
    if (isOut.current) return undefined;
    isOut.current = true;
    setBusy(true);
    say(undefined);
    const outcome = await post(run, path, body);
    isOut.current = false;
    setBusy(false);
    say(outcome);
    return outcome.data;
  }
  return [busy, act];
}

export function ResumeButton({ id, primary }: { id: string; primary: boolean }): JSX.Element | null {
  const [busy, act] = useAction(id);
  if (snapshot) return null;
  return (
    <Button primary={primary} busy={busy} onPress={() => act('/resume')}>
      Resume
    </Button>
  );
}

function toneOf({ data }: Said): string {
  if (!data) return 'bad';
  return data.stopped ? 'warn' : 'good';
}

/** Only good news goes away by itself: in time, or once the run that it calls working no longer is. */
export function Toast({ runs }: { runs?: readonly RunRow[] }): JSX.Element {
  const [said, setSaid] = useState<Said | undefined>(undefined);
  useEffect(
    () => addEventListener('said', (event) => setSaid((event as CustomEvent<Said | null>).detail ?? undefined)),
    [],
  );
  useEffect(() => {
    const timer = said && toneOf(said) === 'good' ? setTimeout(() => setSaid(undefined), SHOWN_MS) : undefined;
    return (): void => clearTimeout(timer);
  }, [said]);
  const status = runs?.find(({ id }) => id === said?.data?.run)?.status;
  const last = useRef(status);
  useEffect(() => {
    if (last.current === 'running' && status !== undefined && said?.data?.working) setSaid(undefined);
    last.current = status;
  }, [status]);
  const { message, next } = said?.error ?? said?.data ?? {};
  return (
    <div class="toasts" aria-live="polite">
      {said && (
        <div class={`toast notice ${toneOf(said)}`}>
          <div class="grow">
            <p>
              <Text of={message} />
            </p>
            {next && <Command text={next} />}
          </div>
          <button type="button" class="quiet" onClick={() => setSaid(undefined)}>
            Close
          </button>
        </div>
      )}
    </div>
  );
}
