import type { JSX } from 'preact';
import type { DecisionView } from '../../reports/viewer/shapes.ts';
import { Caution, Folded } from './parts.tsx';
import { Block, Text } from './text.tsx';

/** A panel's positions side by side, each with the objections that its holder raised. */
export function Debate({ decision }: { decision: DecisionView }): JSX.Element {
  const { question, positions, objections, arbitration, faults } = decision;
  const labels = positions.map(({ label }) => label);
  return (
    <>
      <Block text={question} prose />
      {faults.map((fault) => (
        <Caution key={fault} text={fault} />
      ))}
      <div class="columns">
        {positions.map(({ label, model, stance, option, summary, unfinished, prose }) => (
          <article key={label} class="position">
            <h3>
              <span class="grow">
                <Text of={label} />
              </span>
              <span class="tag accent stance">
                <Text of={stance} />
              </span>
            </h3>
            <p class="muted">
              <Text of={model} />
            </p>
            {option && (
              <strong>
                <Text of={option} />
              </strong>
            )}
            {unfinished && <Caution text={`It stopped before it gave a position: ${unfinished}`} />}
            <Block text={summary} prose />
            {prose.trim() !== summary.trim() && <Folded title="In full" text={prose} />}
            {objections
              .filter(({ by }) => by === label)
              .map(({ text }, at) => (
                <div key={at} class="objection">
                  <h4>Objects</h4>
                  <Block text={text} prose />
                </div>
              ))}
          </article>
        ))}
      </div>
      {objections
        .filter(({ by }) => !labels.includes(by))
        .map(({ by, text }, at) => (
          <Caution key={at} text={`${by} objects: ${text}`} />
        ))}
      {arbitration && (
        <div class="notice good">
          <h3>
            <Text of={`Decided by ${arbitration.decided_by} on ${arbitration.date}`} />
          </h3>
          <Block text={arbitration.decision} prose />
        </div>
      )}
    </>
  );
}
