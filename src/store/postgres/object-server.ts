import type { ObjectServer } from '../../core/object-server.ts';
import type { Database } from './database.ts';

export function postgresObjects({ query }: Database): ObjectServer {
  return {
    async findMissing(kind, hashes): Promise<string[]> {
      const select = `SELECT hash FROM unnest($2::text[]) AS wanted(hash)
        WHERE NOT EXISTS (SELECT 1 FROM harnessie.objects held WHERE held.kind = $1 AND held.hash = wanted.hash)`;
      return hashes.length === 0 ? [] : (await query<{ hash: string }>(select, [kind, hashes])).map(({ hash }) => hash);
    },
    async put(kind, objects): Promise<void> {
      const insert =
        'INSERT INTO harnessie.objects SELECT $1, * FROM unnest($2::text[], $3::bytea[]) ORDER BY 2 ON CONFLICT DO NOTHING';
      await query(insert, [kind, [...objects.keys()], [...objects.values()]]);
    },
    async get(kind, hashes): Promise<Map<string, Buffer>> {
      const select = 'SELECT hash, content FROM harnessie.objects WHERE kind = $1 AND hash = ANY($2)';
      return new Map(
        (await query<{ hash: string; content: Buffer }>(select, [kind, hashes])).map((row) => [row.hash, row.content]),
      );
    },
  };
}
