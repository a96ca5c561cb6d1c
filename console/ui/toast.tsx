import { useEffect, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { Outage } from '../api/errors';
import { inConsoleWords } from './console-words';
import { createStore } from './store';

const SHOWN_MS = 8000;

const latest = createStore<string | Error | undefined>(undefined);

export const announce = (text: string): void => latest.set(text);
export const announceError = (error: unknown): void => latest.set(error as Error);

/** An error stays in view until the person does something else: another action, an edit or a change of address. */
export function clearError(): void {
  if (latest.get() instanceof Error) latest.set(undefined);
}

export function clearOutage(): void {
  if (latest.get() instanceof Outage) latest.set(undefined);
}

/** The outcome of the last action. */
export function Toast(): ReactNode {
  const toast = latest.use();
  const { pathname, search } = useLocation();
  useEffect(clearError, [pathname, search]);
  useEffect(() => {
    const timer = typeof toast === 'string' ? setTimeout(() => latest.set(undefined), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div className="toast" aria-live="polite">
      {toast && (
        <div className={`notice row ${toast instanceof Error ? 'bad' : 'good'}`}>
          <span className="text grow">{toast instanceof Error ? inConsoleWords(toast.message) : toast}</span>
          <button onClick={() => latest.set(undefined)}>Close</button>
        </div>
      )}
    </div>
  );
}
