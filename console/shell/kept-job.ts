import { useEffect } from 'react';
import { useLocation } from 'react-router';
import { queryText, type Query } from '../api/client';
import { isNotFound } from '../api/errors';
import { resultOf, startJob } from '../api/jobs';
import { useLoad, type Load } from '../ui/use-load';
import { useGo } from './address';

interface KeptJob<Result> {
  query: URLSearchParams;
  /** Null before the first job. */
  load: Load<Result | null>;
  start: (path: string, body?: object, query?: Query) => Promise<void>;
}

/** A job whose id is in the page's address, so that its result can be shared. The tab also remembers its last one. */
export function useKeptJob<Result>(kind: 'verifications' | 'duplicates'): KeptJob<Result> {
  const { pathname, search } = useLocation();
  const go = useGo();
  const storageKey = `query ${pathname}`;
  useEffect(() => {
    if (search) sessionStorage.setItem(storageKey, search);
  }, [storageKey, search]);
  const query = new URLSearchParams(search || (sessionStorage.getItem(storageKey) ?? ''));
  const id = query.get('id');
  // A remembered job that has expired is no error, since the person did not ask for it.
  const unlessExpired = (error: unknown): null => {
    if (search === '' && isNotFound(error)) return null;
    throw error;
  };
  const load = useLoad(
    [kind, id],
    async (signal) => (id === null ? null : resultOf<Result>(kind, id, signal).catch(unlessExpired)),
    { isJob: true },
  );
  const start: KeptJob<Result>['start'] = async (path, body, more) => {
    const next = queryText({ ...more, id: await startJob(path, body), at: Date.now() });
    sessionStorage.setItem(storageKey, next);
    go(pathname + next);
  };
  return { query, load, start };
}
