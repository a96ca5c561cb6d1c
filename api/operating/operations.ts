import { z } from 'zod';
import { OPERATIONS, progressText } from '../../core/operations';
import type { Services } from '../../services';
import { route } from '../http/route';
import { isoTime } from '../http/time';
import { operationSchema, type OpenOperation } from './responses';

export async function openOperations({ database }: Services, hubId?: string): Promise<OpenOperation[]> {
  return (await database.operations.list({ hubId })).map(({ id, kind, hub, at, step, done, total }) => ({
    ...{ id, kind, hub, at: isoTime(at), step, done, total: total ?? null },
    text: `${OPERATIONS[kind].title}: ${progressText({ step, done, total })}`,
  }));
}

export const listOperations = route({
  method: 'get',
  path: '/v1/operations',
  summary: 'The deploys, backfills, link imports, erasures and undos that are under way, oldest first',
  access: 'read',
  limitedTokens: true,
  answer: z.array(operationSchema),
  handle: ({ api }) => openOperations(api),
});
