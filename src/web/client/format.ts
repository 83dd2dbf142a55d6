const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export function compact(amount: number): string {
  return COMPACT.format(amount);
}

/** A code such as `needs_human`, as the start of a sentence. */
export function sentence(code: string): string {
  return String(code)
    .replaceAll('_', ' ')
    .replace(/^./, (letter) => letter.toUpperCase());
}

export function day(seconds: number | null): string {
  return formatTime(DAY, seconds);
}

export function clock(seconds: number): string {
  return formatTime(CLOCK, seconds);
}

function formatTime(format: Intl.DateTimeFormat, seconds: number | null): string {
  const date = new Date((seconds ?? Number.NaN) * 1000);
  return Number.isNaN(date.getTime()) ? '' : format.format(date);
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
