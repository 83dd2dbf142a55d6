/** Where Temporal is. Namespace, TLS and API key come from Temporal's own environment variables. */
import fs from 'node:fs';
import type { TLSConfig } from '@temporalio/client';
import { errorMessage, OperatorError } from '../../core/problem.ts';

export interface TemporalAddress {
  readonly address: string;
  readonly namespace?: string;
  readonly taskQueue: string;
}

export function namespaceOf({ namespace }: TemporalAddress, env: NodeJS.ProcessEnv): string {
  return namespace ?? (env.TEMPORAL_NAMESPACE || 'default');
}

/** An API key or any certificate turns TLS on, unless TEMPORAL_TLS is false. */
export function connectionOptions(
  { address }: TemporalAddress,
  env: NodeJS.ProcessEnv,
): { address: string; apiKey?: string; tls: TLSConfig | false } {
  const read = (name: string): Buffer | undefined => {
    const [path, data] = [env[`TEMPORAL_TLS_${name}_PATH`], env[`TEMPORAL_TLS_${name}_DATA`]];
    try {
      if (path) return fs.readFileSync(path);
      return data ? Buffer.from(data) : undefined;
    } catch (error) {
      throw new OperatorError('cluster.tls', `TEMPORAL_TLS_${name}_PATH cannot be read: ${errorMessage(error)}`);
    }
  };
  const [crt, key, serverRootCACertificate] = [read('CLIENT_CERT'), read('CLIENT_KEY'), read('SERVER_CA_CERT')];
  if (!crt !== !key)
    throw new OperatorError(
      'cluster.tls',
      'Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.',
    );
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME || undefined;
  const wanted = env.TEMPORAL_TLS
    ? !/^(false|0|no|off)$/i.test(env.TEMPORAL_TLS)
    : Boolean(apiKey ?? crt ?? serverRootCACertificate ?? serverNameOverride);
  return {
    address,
    apiKey,
    tls: wanted && { serverRootCACertificate, serverNameOverride, clientCertPair: crt && key && { crt, key } },
  };
}

export function unreachable({ address }: TemporalAddress, error: unknown): OperatorError {
  return new OperatorError(
    'cluster.temporal_unavailable',
    `Temporal does not answer at ${address}: ${errorMessage(error)}`,
  );
}
