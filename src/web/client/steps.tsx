/** One step of an attempt. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { StepBody } from '../../reports/viewer/shapes.ts';
import { counted, dollars } from '../../reports/wording.ts';
import { sentence } from './format.ts';
import { FieldList, Folded, Status, toneOf } from './parts.tsx';
import { Block, Text } from './text.tsx';

type Of<Type> = Extract<StepBody, { type: Type }>;

function Title({ name, facts = [], status }: { name: string; facts?: unknown[]; status?: string }): JSX.Element {
  return (
    <div class="step-title">
      <strong>
        <Text of={name} />
      </strong>
      <span class="muted grow">
        <Text of={facts.filter(Boolean).join(' · ')} />
      </span>
      {status && <Status of={status} />}
    </div>
  );
}

/** Most calls need no more than their line. */
function Call({ tool, args, ok, content, chosen }: Of<'call'> & { chosen: boolean }): JSX.Element {
  const gist = (args.find(([name]) => /^(command|path|pattern)$/.test(name)) ?? args[0])?.[1].slice(0, 200);
  return (
    <details class="call" open={chosen}>
      <summary>
        <code>
          <Text of={tool} />
        </code>
        <span class="line grow muted">
          <Text of={gist} />
        </span>
        {!ok && <Status of="failed" />}
      </summary>
      <FieldList fields={content ? [...args, ['→ result', content]] : args} />
      {args.length === 0 && !content && <p class="muted">It took no arguments and gave no text.</p>}
    </details>
  );
}

/** A failure that was hoped for is no news, so its output stays folded. */
function Check({ name, place, command, exit, passed, status, output, preview }: Of<'check'>): JSX.Element {
  const isHopedFor = status === 'fails_as_hoped';
  const isFolded = isHopedFor || preview !== undefined;
  return (
    <>
      <Title name={`Check ${name}`} facts={[place, command, exit !== undefined && `exit ${exit}`]} status={status} />
      {preview && !isHopedFor && <Block text={preview} most={60} />}
      {output.trim() && !isFolded && <Block text={output} fromEnd most={passed ? 10 : 60} />}
      {output.trim() && isFolded && (
        <details class="folded">
          <summary>The whole output</summary>
          <Block text={output} most={Infinity} />
        </details>
      )}
    </>
  );
}

function Verdict({ status, source, reasons, claims }: Of<'verdict'>): JSX.Element {
  if (source === 'consent')
    return (
      <div class="notice idle">
        <Title name="The worker handed the task back" status={status} />
        <Block text={reasons} prose />
      </div>
    );
  const lack =
    source === 'verifier' ? 'no check or probe runs the changed code' : 'no check or verifier judged this work';
  return (
    <div class={`notice ${toneOf(status)}`}>
      <Title name="Verdict" facts={[status === 'unverified' ? lack : source && `from the ${source}`]} status={status} />
      {reasons && claims.length === 0 && <Block text={reasons} prose most={source === 'checks' ? 2 : undefined} />}
      {claims.map(({ claim, status: found, evidence }, at) => (
        <div key={at} class="claim">
          <Status of={found} />
          <div>
            <strong>
              <Text of={claim} />
            </strong>
            <Block text={evidence} prose />
          </div>
        </div>
      ))}
      {claims.length > 0 && status === 'failed' && <Folded title="The gate's reasons" text={reasons} />}
    </div>
  );
}

function Body({ body, chosen }: { body: StepBody; chosen: boolean }): JSX.Element {
  switch (body.type) {
    case 'opening':
      return (
        <>
          <Title name={`${sentence(body.role)} starts`} facts={[body.agent !== body.role && body.agent, body.route]} />
          <Folded title="System prompt" text={body.system} />
          <Folded title="Task" text={body.task} />
        </>
      );
    case 'turn':
      return (
        <>
          <Title
            name={body.agent}
            facts={[body.model, body.tokens > 0 && counted(body.tokens, 'token'), body.usd > 0 && dollars(body.usd)]}
          />
          {body.text && <Block text={body.text} prose />}
        </>
      );
    case 'call':
      return <Call {...body} chosen={chosen} />;
    case 'refusal':
      return (
        <div class="notice bad">
          <Title name={body.tool} facts={[body.error]} status="refused" />
          <Block text={`${body.detail}\n${body.why}`} prose />
        </div>
      );
    case 'check':
      return <Check {...body} />;
    case 'verdict':
      return <Verdict {...body} />;
    case 'note':
      return <Title name={sentence(body.kind)} facts={[body.text]} />;
  }
}

export function Step({
  body,
  place,
  href,
  chosen,
}: {
  body: StepBody;
  place: number;
  href: string;
  chosen: boolean;
}): JSX.Element {
  const anchor = useRef<HTMLAnchorElement>(null);
  useLayoutEffect(() => {
    if (!chosen) return;
    anchor.current?.focus({ preventScroll: true });
    anchor.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [chosen]);
  return (
    <li class={`step is-${body.type}`} aria-current={chosen ? 'step' : undefined}>
      <a ref={anchor} class="place" href={href} title="A link to this step" aria-label={`Step ${place}`} data-stop>
        {place}
      </a>
      <div>
        <Body body={body} chosen={chosen} />
      </div>
    </li>
  );
}
