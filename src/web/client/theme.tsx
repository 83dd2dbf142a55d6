import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { snapshot } from './source.ts';

/** The page follows the system until this is pressed. A report may be shown where storage is forbidden. */
export function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(() => (snapshot ? '' : (localStorage.getItem('theme') ?? '')));
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    if (!snapshot) localStorage.setItem('theme', theme);
  }, [theme]);
  function toggle(): void {
    const isDark = theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    setTheme(isDark ? 'light' : 'dark');
  }
  return (
    <button
      type="button"
      class="icon"
      data-key="t"
      aria-label="Switch between light and dark"
      title="Light or dark"
      onClick={toggle}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}
