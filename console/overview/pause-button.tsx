import type { ReactNode } from 'react';
import { hubPath, post } from '../api/client';
import { useHub } from '../shell/context';
import { ActionButton } from '../ui/action-button';
import { refresh } from '../ui/use-load';

/** With no endpoint it is for the whole hub. */
export function PauseButton({ endpoint, isPaused }: { endpoint?: string; isPaused: boolean }): ReactNode {
  const { hub } = useHub();
  const verb = isPaused ? 'Resume' : 'Pause';
  const action = async (): Promise<void> => {
    await post(hubPath(hub, verb.toLowerCase()), { endpoint });
    await refresh();
  };
  return (
    <ActionButton action={action} aria-label={`${verb} ${endpoint ?? 'all'}`}>
      {verb} {endpoint === undefined && 'all'}
    </ActionButton>
  );
}
