/** Open spans by structural key. A span's parent is the open one with the longest key that its own starts with. */
import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';

export interface Opening {
  readonly name: string;
  readonly attributes: Attributes;
  /** It is a request to another process. */
  readonly client?: boolean;
}

export interface Ending {
  /** A code of ours, never a message. */
  readonly error?: string;
  readonly attributes?: Attributes;
}

/** The run's key is empty. Times are the log's, in epoch seconds. */
export interface SpanTree {
  /** Does nothing if the key is open. */
  start(key: string, at: number, opening: Opening): void;
  /** Spans beneath it that are still open end as interrupted. */
  end(key: string, at: number, ending: Ending): void;
  /** A span that has no children. */
  add(key: string, times: readonly [from: number, to: number], span: Opening & Ending): void;
}

export function openSpanTree(tracer: Tracer): SpanTree {
  const open = new Map<string, Span>();

  function parentOf(key: string): Span | undefined {
    if (key === '') return undefined;
    const above = key.slice(0, Math.max(0, key.lastIndexOf('/')));
    return open.get(above) ?? parentOf(above);
  }

  function begin(key: string, at: number, { name, attributes, client }: Opening): Span {
    const parent = parentOf(key);
    const options = { attributes, startTime: new Date(at * 1000), kind: client ? SpanKind.CLIENT : SpanKind.INTERNAL };
    return tracer.startSpan(name, options, parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
  }

  return {
    start(key: string, at: number, opening: Opening): void {
      if (!open.has(key)) open.set(key, begin(key, at, opening));
    },
    end(key: string, at: number, ending: Ending): void {
      for (const [each, span] of open) {
        if (each !== key && key !== '' && !each.startsWith(`${key}/`)) continue;
        open.delete(each);
        finish(span, at, each === key ? ending : { error: 'interrupted' });
      }
    },
    add: (key, [from, to], span): void => finish(begin(key, from, span), to, { error: span.error }),
  };
}

function finish(span: Span, at: number, { error, attributes = {} }: Ending): void {
  span.setAttributes(attributes);
  if (error !== undefined) span.setAttribute('error.type', error).setStatus({ code: SpanStatusCode.ERROR });
  span.end(new Date(at * 1000));
}
