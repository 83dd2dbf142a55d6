import type { ComponentChildren, JSX } from 'preact';
import { useId } from 'preact/hooks';

/**
 * A button that does something to a run. `whyNot` disables it and is shown, as a phone has no tooltips.
 * Put it in a `.buttons` row, where the reasons follow the buttons.
 * While `busy` it is disabled too. A repeating key and the second half of a double click do not press it.
 */
export function Button({
  whyNot,
  busy,
  primary,
  onPress,
  children,
}: {
  whyNot?: string;
  busy?: boolean;
  primary?: boolean;
  onPress(): unknown;
  children: ComponentChildren;
}): JSX.Element {
  const id = useId();
  const reason = busy ? 'Waiting for the viewer to answer…' : whyNot;
  return (
    <>
      <button
        type="button"
        class={primary && !whyNot ? 'acts primary' : 'acts'}
        disabled={Boolean(reason)}
        aria-describedby={reason ? id : undefined}
        onClick={(event) => event.detail < 2 && onPress()}
        onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      >
        {children}
      </button>
      {reason && (
        <small id={id} class={busy ? 'why-not busy' : 'why-not'}>
          {reason}
        </small>
      )}
    </>
  );
}
