import { get, pathOf, post } from './client';

type JobKind = 'plans' | 'verifications' | 'checks' | 'duplicates' | 'samples';

const LONGEST_PAUSE_MS = 2000;

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Asks until there is an answer, less and less often. */
export async function poll<Answer>(ask: () => Promise<Answer | null>): Promise<Answer> {
  for (let pause = 300; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const answer = await ask();
    if (answer !== null) return answer;
    await sleep(pause);
  }
}

export const startJob = async (path: string, body?: object): Promise<string> =>
  (await post<{ id: string }>(path, body)).id;

export const resultOf = <Result>(kind: JobKind, id: string, signal: AbortSignal): Promise<Result> =>
  poll(async () => (await get<{ result: Result | null }>(pathOf(kind, id), signal)).result);
