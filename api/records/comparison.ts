import { z } from 'zod';
import { modelById, publisherById } from '../../core/hub/topology';
import type { Model } from '../../core/hub/types';
import { RecordError } from '../../core/maps/reading';
import { matchValuesOf, sourcedFrom, type SourcedValues } from '../../core/matching/values';
import { comparisonView, LIKENESSES } from '../../core/views/comparison-view';
import { valuesOfRecord } from '../../core/views/parked-view';
import { sourceOf } from '../../engine/publishing/arrival';
import type { Runtime } from '../../engine/runtime';
import { findLive } from '../find';
import { ApiError } from '../http/api-error';
import { route } from '../http/route';
import { readEntities } from './work';

const MOST_COMPARED = 20;

/** Gives nothing for a record whose values the list of parked records does not show either. */
async function parkedValues({ hub, store }: Runtime, model: Model, id: string): Promise<SourcedValues | undefined> {
  const [parked] = await store.parked.byIds([id]);
  const publisher = parked && publisherById(hub, parked.endpoint);
  if (!parked || publisher?.model.id !== model.id)
    throw new ApiError(404, `No ${model.name} record waits under the id ${id}. It may have been answered.`);
  const source = sourceOf(parked);
  if (!source || publisher.publishing.skipIndex) return undefined;
  try {
    return sourcedFrom(publisher.system.id, await valuesOfRecord(publisher, source, true));
  } catch (error) {
    // A deploy may have changed the map since the record was parked.
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}

export const compareEntities = route({
  method: 'get',
  path: '/v1/hubs/{hub}/comparison',
  summary: 'For each property, whether some entities have the same value, other spellings of it, or different values',
  access: 'read',
  query: z.strictObject({
    entity: z.union([z.string(), z.array(z.string()).max(MOST_COMPARED)]).describe('An id. It can be repeated.'),
    record: z.string().optional().describe('The id of an ambiguous record to compare with them.'),
  }),
  answer: z.record(z.string(), z.enum(LIKENESSES)),
  handle: async ({ api, params, query }) =>
    readEntities(api, await findLive(api, params.hub), async (set, runtime) => {
      const ids = [query.entity].flat();
      await set.loadIds(ids);
      const entities = ids.map((id) => {
        const entity = set.survivor(id);
        if (!entity) throw new ApiError(404, `There is no entity ${id}.`, { missing: 'entity' });
        return entity;
      });
      const model = modelById(runtime.hub, entities[0]?.model ?? '');
      if (!model || entities.some((entity) => entity.model !== model.id))
        throw new ApiError(400, "Give entities of one of the hub's models.");
      const record = query.record === undefined ? undefined : await parkedValues(runtime, model, query.record);
      return comparisonView(runtime.hub, model, entities.map(matchValuesOf), record);
    }),
});
