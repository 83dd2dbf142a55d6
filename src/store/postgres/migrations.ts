/** The schema, one step per version. A released step is never edited: add another. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE harnessie.runs (
    id text PRIMARY KEY,
    seq bigint NOT NULL DEFAULT 0,
    head text NOT NULL DEFAULT 'genesis',
    session integer,
    map bytea,
    created_at timestamptz NOT NULL DEFAULT now()
  );
  CREATE TABLE harnessie.events (
    run text NOT NULL REFERENCES harnessie.runs ON DELETE CASCADE,
    seq bigint NOT NULL,
    line text NOT NULL,
    PRIMARY KEY (run, seq)
  );
  CREATE TABLE harnessie.results (
    run text NOT NULL REFERENCES harnessie.runs ON DELETE CASCADE,
    hash text NOT NULL,
    json text NOT NULL,
    PRIMARY KEY (run, hash)
  );
  CREATE TABLE harnessie.artifacts (
    run text NOT NULL REFERENCES harnessie.runs ON DELETE CASCADE,
    name text NOT NULL,
    version bigserial,
    content bytea NOT NULL,
    PRIMARY KEY (run, name)
  );
  CREATE TABLE harnessie.leases (
    run text NOT NULL REFERENCES harnessie.runs ON DELETE CASCADE,
    job text NOT NULL,
    turn bigint[] NOT NULL,
    holder uuid,
    expires_at timestamptz,
    PRIMARY KEY (run, job)
  );
  CREATE TABLE harnessie.objects (
    kind text NOT NULL,
    hash text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (kind, hash)
  );
  `,
  'ALTER TABLE harnessie.runs ADD removed text[]',
];
