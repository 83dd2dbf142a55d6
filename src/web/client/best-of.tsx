/** The contenders of one packet, side by side. */
import type { JSX } from 'preact';
import type { BestOfReport } from '../../reports/best-of.ts';
import { describeChoice, describeContender, titleBestOf } from '../../reports/best-of-wording.ts';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { cost, counted } from '../../reports/wording.ts';
import { Glyph } from './parts.tsx';
import { link } from './route.ts';
import { Text } from './text.tsx';

export function BestOfCard({ run, lineup }: { run: ShownRun; lineup: BestOfReport & { phase: string } }): JSX.Element {
  const { phase, packet, plan, contenders, choice } = lineup;
  const own = run.attempts.filter(({ node, contender }) => node === `${phase}/${packet}` && contender?.plan === plan);
  return (
    <section class="card" aria-label="Contenders">
      <h2>
        <Text of={titleBestOf(lineup)} />
      </h2>
      <ol class="contenders">
        {contenders.map((each) => {
          const latest = own.findLast(({ contender }) => contender?.number === each.number);
          const hasWon = each.result === 'won';
          return (
            <li key={each.number}>
              <Glyph tone={hasWon ? 'good' : 'idle'} label={hasWon ? 'Won' : 'Has not won'} />
              <span class="grow">
                <strong>
                  <Text of={`Contender ${each.number} · ${each.agent}`} />
                </strong>
                <Text of={describeContender(each)} />
              </span>
              <span>{`${cost(each.usd, run.costUnknown)}, ${counted(each.tokens, 'token')}`}</span>
              {latest && <a href={link(run.id, 'attempts', { attempt: latest.number + 1, show: 'diff' })}>Diff</a>}
            </li>
          );
        })}
      </ol>
      {choice && (
        <p>
          <Text of={describeChoice(choice)} />
        </p>
      )}
    </section>
  );
}
