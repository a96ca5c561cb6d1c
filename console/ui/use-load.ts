import { keepPreviousData, QueryCache, QueryClient, useQuery } from '@tanstack/react-query';
import { clearOutage } from './toast';

/** An answer is dropped once no page shows it, so that a page never opens with an old one. */
export const queries = new QueryClient({
  queryCache: new QueryCache({ onSuccess: clearOutage }),
  defaultOptions: { queries: { retry: false, networkMode: 'always', gcTime: 0 } },
});

/** Loads again all that is in view, except jobs. */
export const refresh = (): Promise<void> => queries.invalidateQueries();

export interface Load<Data> {
  data?: Data;
  error?: Error;
  /** The data still belongs to the previous key. */
  isOld: boolean;
  reload: () => void;
}

interface Options {
  /** Load again this often, while the page is in view. */
  everyMs?: number;
  /** It is costly or starts work, such as a plan, so only `reload` repeats it. */
  isJob?: boolean;
  /** While a new key loads, the last one's data stays in view. */
  keepsOld?: boolean;
}

export function useLoad<Data>(
  key: [name: string, ...parts: unknown[]],
  loader: (signal: AbortSignal) => Promise<Data>,
  { everyMs, isJob, keepsOld }: Options = {},
): Load<Data> {
  const { data, error, isPlaceholderData, refetch } = useQuery({
    queryKey: key,
    queryFn: ({ signal }) => loader(signal),
    refetchInterval: everyMs,
    staleTime: isJob ? 'static' : 0,
    placeholderData: keepsOld ? keepPreviousData : undefined,
  });
  return { data, error: error ?? undefined, isOld: isPlaceholderData, reload: () => void refetch() };
}
