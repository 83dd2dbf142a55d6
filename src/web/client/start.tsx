/** The form that starts a goal or a follow-up. It sends words alone: all else is the viewer's to choose. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Offer } from '../../reports/viewer/acts.ts';
import { useAction } from './actions.tsx';
import { Button } from './button.tsx';
import { useDraft } from './draft.ts';
import { Caution, Pending } from './parts.tsx';
import { link } from './route.ts';
import { useAnswer } from './source.ts';
import { Text } from './text.tsx';

function Terms({ offer }: { offer: Offer }): JSX.Element {
  return (
    <>
      <dl class="fields">
        <div>
          <dt>Repository</dt>
          <dd>
            <Text of={offer.repository} />
          </dd>
        </div>
        <div>
          <dt>Models</dt>
          <dd>
            {offer.models.map(({ tier, name, price, doubtful }, at) => (
              <p key={at} class="meta model">
                <strong>
                  <Text of={name} />
                </strong>
                <span class="tag">{tier}</span>
                <span class={doubtful ? 'doubtful' : undefined}>{price}</span>
              </p>
            ))}
            <p class="meta">
              <span>
                From <Text of={offer.source} />
              </span>
            </p>
          </dd>
        </div>
        <div>
          <dt>Ceiling</dt>
          <dd>{offer.ceiling}</dd>
        </div>
      </dl>
      {offer.notes.map((note) => (
        <p key={note} class="muted">
          <Text of={note} />
        </p>
      ))}
      {offer.cautions.map((caution) => (
        <Caution key={caution} text={caution} />
      ))}
    </>
  );
}

export function StartPage({ from }: { from?: string }): JSX.Element {
  const [goal, setGoal] = useDraft(`goal ${from ?? ''}`);
  const [refusals, setRefusals] = useState(0);
  const { data: offer, error } = useAnswer<Offer>(from, '/start', refusals);
  const [busy, act] = useAction(from);
  async function start(): Promise<void> {
    const here = location.hash;
    const done = await act('/start', { goal, ticket: offer?.ticket });
    if (!done?.run) return setRefusals(refusals + 1);
    setGoal('');
    if (location.hash === here) location.hash = link(done.run);
  }
  return (
    <div class="start">
      <div class="heading">
        <div>
          <h1>{from ? 'Follow up' : 'New goal'}</h1>
          {from && (
            <a class="meta" href={link(from)}>
              <Text of={from} />
            </a>
          )}
        </div>
      </div>
      {(error || !offer) && <Pending error={error} />}
      {offer && (
        <section class="card form">
          <label>
            {from ? 'What should change next?' : 'What do you want done?'}
            <textarea rows={6} value={goal} readOnly={busy} onInput={(event) => setGoal(event.currentTarget.value)} />
          </label>
          <Terms offer={offer} />
          <div class="buttons">
            <Button primary busy={busy} whyNot={goal.trim() ? undefined : 'Write the goal first.'} onPress={start}>
              Start the run
            </Button>
          </div>
        </section>
      )}
    </div>
  );
}
