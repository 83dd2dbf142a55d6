/** The placeholder map is kept encrypted, so that a dump of the database does not hold it. */
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { OperatorError } from '../../core/problem.ts';

const KEY_VARIABLE = 'HARNESSIE_MAP_KEY';
const SHORTEST_KEY = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Each run and each purpose gets a key of its own. */
function deriveKey(env: NodeJS.ProcessEnv, runId: string, purpose: string): Buffer {
  const secret = env[KEY_VARIABLE]?.trim() ?? '';
  if (secret.length < SHORTEST_KEY) {
    const message = `With the boundary on, every machine of a run needs the same ${KEY_VARIABLE}, of ${SHORTEST_KEY} characters or more.`;
    throw new OperatorError('cluster.no_map_key', message, { next: `export ${KEY_VARIABLE}=$(openssl rand -hex 32)` });
  }
  return Buffer.from(hkdfSync('sha256', secret, runId, purpose, 32));
}

export function encryptMap(env: NodeJS.ProcessEnv, runId: string, text: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', deriveKey(env, runId, 'map'), nonce);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]);
}

export function decryptMap(env: NodeJS.ProcessEnv, runId: string, stored: Buffer): string {
  const key = deriveKey(env, runId, 'map');
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, stored.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(stored.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(stored.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    throw new OperatorError(
      'cluster.wrong_map_key',
      `${KEY_VARIABLE} is not the key that run ${runId} was started with.`,
    );
  }
}

/** Workers cannot count together, so a placeholder's number comes from its value and the key: twelve digits. */
export function numberValue(env: NodeJS.ProcessEnv, runId: string, value: string): number {
  return (
    (createHmac('sha256', deriveKey(env, runId, 'numbers'))
      .update(value)
      .digest()
      .readUIntBE(0, 6) %
      9e11) +
    1e11
  );
}
