import { useState } from 'preact/hooks';

/** Text that the operator is typing, kept under `name` across views and reloads. Setting it to '' drops it. */
export function useDraft(name: string): [text: string, setText: (text: string) => void] {
  const key = `draft ${name}`;
  const [typed, setTyped] = useState({ key: '', text: '' });
  function setText(text: string): void {
    setTyped({ key, text });
    try {
      if (text === '') localStorage.removeItem(key);
      else localStorage.setItem(key, text);
    } catch {
      // With storage full, the text lasts as long as its view.
    }
  }
  return [typed.key === key ? typed.text : (localStorage.getItem(key) ?? ''), setText];
}
