/** Temporal behind a gateway on loopback that demands what a hosted one does. The model is scripted. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exits, work } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

function makeCertificate(name: string) {
  const [cert, key] = [join(cluster.base, `${name}.pem`), join(cluster.base, `${name}.key`)];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}
    -addext subjectAltName=DNS:${name} -addext basicConstraints=critical,CA:FALSE`;
  execFileSync('openssl', [...request.split(/\s+/), '-out', cert, '-keyout', key], { stdio: 'pipe' });
  return { cert, key };
}

/** It takes only the client's certificate, and notes the key of each call that it passes on. */
async function startGateway(own: { cert: string; key: string }, client: string) {
  const calls: { method: string; authorization?: string }[] = [];
  const [cert, key, ca] = [own.cert, own.key, client].map((file) => fs.readFileSync(file));
  const gateway = http2.createSecureServer({ cert, key, ca, requestCert: true });
  const temporal = http2.connect(`http://${cluster.temporal.address}`).on('error', () => {});
  gateway.on('stream', (front, headers) => {
    calls.push({ method: headers[':path']?.split('/').at(-1) ?? '', authorization: headers.authorization });
    const back = temporal.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    back.on('trailers', (sent) => Object.assign(trailers, sent));
    back.on('response', (sent) => {
      if (front.destroyed) return;
      trailers = { 'grpc-status': sent['grpc-status'] };
      const isWhole = 'grpc-status' in sent;
      front.respond(sent, { endStream: isWhole, waitForTrailers: !isWhole });
      if (isWhole) back.resume();
      else back.pipe(front.on('wantTrailers', () => front.sendTrailers(trailers)));
    });
    front.pipe(back);
    front.on('error', () => {}).on('close', () => back.close(http2.constants.NGHTTP2_CANCEL));
    back.on('error', () => front.destroy());
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void [gateway.close(), temporal.destroy()]);
  return { calls, address: `127.0.0.1:${(gateway.address() as AddressInfo).port}` };
}

test('the certificates, the API key and the namespace reach Temporal from the client and the worker', async () => {
  await cluster.serve({});
  const [server, client] = [makeCertificate('temporal.test'), makeCertificate('client.test')];
  const { calls, address } = await startGateway(server, client.cert);
  const project = cluster.project([work()]);
  const there = ['--temporal', address];
  Object.assign(project.env, {
    TEMPORAL_NAMESPACE: 'other',
    TEMPORAL_API_KEY: 'made-up-temporal-key',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: server.cert,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
  });
  expect(exits(await project.run(...there), 2).stderr).toContain('Temporal does not answer');
  expect(calls).toEqual([]);

  Object.assign(project.env, {
    TEMPORAL_TLS_CLIENT_CERT_PATH: client.cert,
    TEMPORAL_TLS_CLIENT_KEY_DATA: fs.readFileSync(client.key, 'utf8'),
  });
  await cluster.worker(project, { flags: there });
  project.env.TEMPORAL_NAMESPACE = 'default';
  exits(await project.run(...there, '--namespace', 'other'), 0);
  const methods = calls.map(({ method }) => method);
  expect(methods).toEqual(expect.arrayContaining(['StartWorkflowExecution', 'RespondActivityTaskCompleted']));
  expect(new Set(calls.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer made-up-temporal-key']));
  expect(project.read(project.logPath())).not.toContain('made-up-temporal-key');
});
