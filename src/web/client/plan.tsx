/** A plan under review, and the plans that a phase has had. */
import type { JSX } from 'preact';
import type { PlannedPacket, PlanView } from '../../reports/viewer/plans.ts';
import type { ShownRun } from '../../reports/viewer/shapes.ts';
import { cost } from '../../reports/wording.ts';
import { sentence } from './format.ts';
import { Status } from './parts.tsx';
import { link } from './route.ts';
import { Block, Text } from './text.tsx';

function Why({ why }: Pick<PlanView, 'why'>): JSX.Element | null {
  if (why.length === 0) return null;
  return (
    <div class="said">
      <p class="muted">Why it was made again</p>
      <Block text={why.join('\n')} prose />
    </div>
  );
}

/** `hrefOf` gives the address of a packet's attempt, where it has one. */
function Packets({
  packets,
  hrefOf,
}: {
  packets: readonly PlannedPacket[];
  hrefOf?: (id: string) => string | undefined;
}): JSX.Element {
  return (
    <ul class="packets">
      {packets.map(({ packet: { id }, status }) => {
        const href = hrefOf?.(id);
        const name = <Text of={id} />;
        return (
          <li key={id}>
            {href ? <a href={href}>{name}</a> : <span>{name}</span>}
            <Status of={status} />
          </li>
        );
      })}
    </ul>
  );
}

/** Nothing while the phase has had only one plan, which its graph shows. */
export function PlanHistory({ run, phase }: { run: ShownRun; phase: string }): JSX.Element | null {
  const plans = run.plans.filter((plan) => plan.phase === phase);
  if (plans.length < 2) return null;
  return (
    <ol class="plans" aria-label="Plans">
      {plans.map(({ number, status, usd, why, packets, attempts }, at) => {
        const hrefOf = (id: string): string | undefined => {
          const last = attempts.findLast((each) => run.attempts[each]?.node === `${phase}/${id}`);
          return last === undefined ? undefined : link(run.id, 'attempts', { attempt: last + 1 });
        };
        return (
          <li key={at}>
            <h3>
              <span>Plan {number}</span>
              <Status of={status} />
              <span class="grow" />
              <span class="muted">{cost(usd, run.costUnknown)}</span>
            </h3>
            <Why why={why} />
            <Packets packets={packets} hrefOf={hrefOf} />
          </li>
        );
      })}
    </ol>
  );
}

export function Plan({ plan: { number, why, kept, unrelated, packets } }: { plan: PlanView }): JSX.Element {
  return (
    <>
      <h3>Plan {number}</h3>
      <Why why={why} />
      {kept.length > 0 && (
        <div class="said">
          <p class="muted">Already passed, and kept</p>
          <Packets packets={kept} />
        </div>
      )}
      {unrelated.length > 0 && (
        <div class="notice warn">
          <p>These tests fail, and the plan lets them go on failing:</p>
          <Block text={unrelated.join('\n')} most={Infinity} exact />
        </div>
      )}
      <Proposed packets={packets} />
    </>
  );
}

/** Every field of every packet, as the checks in a plan are commands that will run. */
function Proposed({ packets }: Pick<PlanView, 'packets'>): JSX.Element {
  return (
    <div class="columns">
      {packets.map(({ packet: { id, task, ...rest } }) => (
        <article key={id} class="position">
          <h3>
            <Text of={id} />
          </h3>
          <Block text={task} prose most={Infinity} />
          {Object.entries(rest)
            .map(([name, value]) => [name, [value].flat().join('\n')] as const)
            .filter(([, text]) => text !== '')
            .map(([name, text]) => (
              <div key={name} class="said">
                <p class="muted">{sentence(name)}</p>
                <Block text={text} prose={name !== 'checks' && name !== 'writes'} most={Infinity} exact />
              </div>
            ))}
        </article>
      ))}
    </div>
  );
}
