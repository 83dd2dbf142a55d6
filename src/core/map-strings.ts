/** A copy of a JSON value with every string changed. Fields for which `skip` is true are left as they are. */
export function mapStrings<T>(value: T, change: (text: string) => string, skip?: (field: string) => boolean): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, skip)) as T;
  if (value === null || typeof value !== 'object') return value;
  const fields = Object.entries(value).map(([name, field]) => [
    name,
    skip?.(name) ? field : mapStrings(field, change, skip),
  ]);
  return Object.fromEntries(fields);
}
