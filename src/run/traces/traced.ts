import type { Listener, Recorder } from '../../store/recorder.ts';

/**
 * Opens a record, and exports what it logs as spans when the standard variables name a collector. The SDK reads its
 * settings from this process's environment, so this does too.
 */
export async function openTraced(
  open: (listener?: Listener) => Promise<Recorder>,
  id: string,
  listener?: Listener,
): Promise<Recorder> {
  if (!wantsTraces(process.env)) return open(listener);
  const unusable = findUnusableEndpoint(process.env);
  if (unusable) {
    // The value is not repeated: it may hold a password.
    process.emitWarning(`No traces are sent, because ${unusable} is not an http:// or https:// URL.`);
    return open(listener);
  }
  const traces = (await import('./exporter.ts')).openTraces(id);
  const record = await open((event, state) => {
    listener?.(event, state);
    traces.hear(event, state);
  });
  const { close } = record;
  return Object.assign(record, { close: (): Promise<void> => close().finally(traces.close) });
}

function wantsTraces(env: NodeJS.ProcessEnv): boolean {
  const setting = (name: string): string => env[name]?.trim().toLowerCase() ?? '';
  if (setting('OTEL_SDK_DISABLED') === 'true') return false;
  const exporters = setting('OTEL_TRACES_EXPORTER');
  if (exporters !== '') return exporters.split(/\s*,\s*/).includes('otlp');
  return (setting('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') || setting('OTEL_EXPORTER_OTLP_ENDPOINT')) !== '';
}

/** The SDK would pass over it in silence, and send the spans and their headers to another address. */
function findUnusableEndpoint(env: NodeJS.ProcessEnv): string | undefined {
  const name = ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT'].find((each) => env[each]?.trim());
  return name && !/^https?:$/.test(URL.parse(env[name] ?? '')?.protocol ?? '') ? name : undefined;
}
