/** The OpenTelemetry SDK, set up for one run. It registers nothing globally, so a host program's own tracing stands. */
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { errorMessage } from '../../core/problem.ts';
import type { Listener } from '../../store/recorder.ts';
import { openSpanTree } from './span-tree.ts';
import { followSpans } from './spans.ts';

export interface Traces {
  readonly hear: Listener;
  /** Never fails: a lost trace must not change a run's outcome. */
  close(): Promise<void>;
}

export function openTraces(runId: string): Traces {
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'harnessie' }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(warnOnce(new OTLPTraceExporter()))],
  });
  const tree = openSpanTree(provider.getTracer('harnessie'));
  const content = process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim().toLowerCase() === 'true';
  return {
    hear: followSpans(tree, { runId, content }),
    async close(): Promise<void> {
      tree.end('', Date.now() / 1000, { error: 'interrupted' });
      await provider.shutdown().catch(() => undefined);
    },
  };
}

/** The SDK drops spans in silence. */
function warnOnce(exporter: SpanExporter): SpanExporter {
  let warned = false;
  return {
    export(spans, done): void {
      exporter.export(spans, (result) => {
        if (result.error && !warned) {
          warned = true;
          process.emitWarning(`Traces could not be sent over OTLP/HTTP: ${errorMessage(result.error)}`);
        }
        done(result);
      });
    },
    shutdown: (): Promise<void> => exporter.shutdown(),
  };
}
