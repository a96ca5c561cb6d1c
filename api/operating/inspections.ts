import type { ZodType } from 'zod';
import type { Endpoint } from '../../core/hub/types';
import { nextVersion, repeats, type Candidate } from '../../engine/operations/deploy';
import type { Services } from '../../services';
import { inspectionWorkflowId, isWorkflowRunning } from '../../services/inspections';
import { searchAttributesOf, type InspectionInput } from '../../services/labels';
import { newId } from '../../store/database';
import { inspections, type Inspection } from '../../store/inspections';
import type { VersionRecord } from '../../store/versions';
import { hubEverCalled } from '../find';
import { ApiError } from '../http/api-error';
import { route, TextResponse, type Route } from '../http/route';
import { limitOf, maySee, type ScopedServices } from '../http/scope';
import { hubNamed } from '../hubs/deploy';
import { firstHubId } from '../hubs/hub-id';
import { findVersion } from '../hubs/stored';
import { polledSchema } from './responses';

/** Plans, verifications and checks run on a worker: one request starts them, and another polls for the result. */

const NOUNS = {
  plan: 'plan',
  verify: 'verification',
  check: 'check',
  duplicates: 'search for duplicates',
  sample: 'sample',
} as const;
const PATHS = {
  plan: 'plans',
  verify: 'verifications',
  check: 'checks',
  duplicates: 'duplicates',
  sample: 'samples',
} as const;
/** One that has run this long is checked to be still alive in Temporal. */
const CHECK_AFTER_MS = 10_000;

export async function startInspection(
  { database, temporal }: Services,
  request: Pick<Inspection, 'kind' | 'hub' | 'version' | 'model'> & { endpoints?: Endpoint[]; repair?: boolean },
): Promise<{ id: string }> {
  const { kind, hub, version, model, endpoints = [], repair } = request;
  const inspection = { id: newId(), kind, hubId: version.hubId, hub, at: Date.now(), version, model };
  const { id, hubId } = inspection;
  const places = endpoints.map(({ name, host }) => ({ name, host }));
  const input: InspectionInput = { hubId, hub, isSearchable: temporal.isSearchable, id, endpoints: places, repair };
  await inspections(database.db).add(inspection);
  await temporal.client.workflow.start(kind, {
    workflowId: inspectionWorkflowId(inspection),
    taskQueue: temporal.taskQueue,
    args: [input],
    staticSummary: `A ${NOUNS[kind]} of ${hub}`,
    typedSearchAttributes: searchAttributesOf(input),
  });
  return { id };
}

/** The version that deploying the candidate would make live. It refuses what a deploy would, and stores nothing. */
export async function versionToBe(services: ScopedServices, candidate: Candidate): Promise<VersionRecord> {
  const { database } = services;
  const name = candidate.spec.hub;
  const isKnown = await hubEverCalled(services, name);
  const hub = isKnown && (await hubNamed(services, name));
  const live = hub?.live === undefined ? undefined : await findVersion(services, hub);
  const next = await nextVersion(services, hub?.id ?? firstHubId(database.installation, name), live, {
    ...candidate,
    ...limitOf(services),
  });
  return live && repeats(next, live) ? live : next;
}

export function pollRoute(kind: Inspection['kind'], result: ZodType): Route {
  const noun = NOUNS[kind];
  return route({
    method: 'get',
    path: `/v1/${PATHS[kind]}/{id}`,
    summary: `The status of a ${noun} and, for an hour after it is done, its result`,
    access: 'read',
    limitedTokens: true,
    answer: polledSchema(result),
    async handle({ api, params: { id } }) {
      const stored = inspections(api.database.db);
      const first = await stored.status(id);
      if (first?.kind !== kind || !maySee(api, first.hubId))
        throw new ApiError(404, `There is no ${noun} "${id}". A result is kept for an hour.`);
      const isDoubtful = !first.ending && Date.now() - first.at > CHECK_AFTER_MS;
      const isOver = isDoubtful && !(await isWorkflowRunning(api, inspectionWorkflowId({ ...first, id })));
      if (isOver) await stored.end(id, { failure: 'its workflow was stopped' });
      const ending = isOver ? (await stored.status(id))?.ending : first.ending;
      if (!ending) return { id, status: 'running', result: null };
      if ('failure' in ending) throw new ApiError(409, `The ${noun} could not be finished: ${ending.failure}.`);
      return new TextResponse(
        'application/json',
        `{"id":${JSON.stringify(id)},"status":"done","result":${ending.result}}`,
      );
    },
  });
}
