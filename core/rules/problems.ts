import { isGone, type Delivery } from '../entity/delivery';
import { sourceLink, writableLink } from '../entity/links';
import { duplicatesOf, isBeingRemoved, type Duplicate } from '../entity/merged';
import { isDismissed, isShownAsProblem } from '../entity/tags';
import type { Entity, OpenConflict, SystemValue } from '../entity/types';
import { endpointById, modelById, systemName } from '../hub/topology';
import type { Hub } from '../hub/types';
import { digest } from '../values/digest';

export const PROBLEM_KINDS = [
  'rejected',
  'waiting',
  'failed',
  'ambiguous',
  'unknown-outcome',
  'conflict',
  'duplicate',
  'delete-limit',
  'held',
  'endpoint',
] as const;
export type ProblemKind = (typeof PROBLEM_KINDS)[number];

export const ANSWER_NAMES = ['link', 'create', 'keep', 'approve', 'delete', 'unmerge', 'dismiss'] as const;
export type AnswerName = (typeof ANSWER_NAMES)[number];

export const ANSWERS: Record<ProblemKind, AnswerName[]> = {
  rejected: ['dismiss'],
  waiting: ['dismiss'],
  failed: ['link', 'create', 'dismiss'],
  ambiguous: ['link', 'create', 'dismiss'],
  'unknown-outcome': ['link', 'create', 'dismiss'],
  conflict: ['keep'],
  duplicate: ['delete', 'unmerge', 'dismiss'],
  'delete-limit': ['approve', 'dismiss'],
  held: ['approve', 'dismiss'],
  endpoint: ['dismiss'],
};

export const answersBut = (kind: ProblemKind, unfit: AnswerName): AnswerName[] =>
  ANSWERS[kind].filter((answer) => answer !== unfit);

/**
 * Something that needs a person. Problems are not stored. They are derived from their causes, and disappear with them.
 */
export interface Problem {
  id: string;
  kind: ProblemKind;
  endpoint: string;
  /** The record's key at its source. */
  key: string | null;
  /** The system in which `key` names the record. For a delivery's problem, that is not the endpoint's system. */
  keySystem?: string;
  /** The record that a delivery is for, where the subscriber's system has one. */
  target?: { system: string; key: string };
  message: string;
  model?: string;
  entity?: string;
  since?: number;
  /** A conflict's property and its values, with the hub's value first. Systems are given by name. */
  conflict?: { property: string; sides: SystemValue[] };
  /** A hold of an address that leads to other records. Dropping the links answers it too. */
  isMoved?: true;
  /** The answers that it takes. Left out, it takes all those of its kind. */
  answers?: AnswerName[];
  /** A person has hidden it. */
  dismissed?: true;
}

/** The id is hexadecimal, because a person passes it on a command line. */
export function shortId(parts: string[], bytes: number): string {
  return Buffer.from(digest(JSON.stringify(parts)), 'base64url').toString('hex', 0, bytes);
}

export const deliveryProblemId = (entity: Entity, { endpoint }: Delivery): string =>
  `${entity.id}-${shortId([endpoint], 3)}`;

export const conflictProblemId = (entity: Entity, { space, property }: OpenConflict): string =>
  `${entity.id}-${shortId([space, property], 3)}`;

export const duplicateProblemId = (entity: Entity, { link }: Duplicate): string =>
  `${entity.id}-${shortId(['duplicate', link.space], 3)}`;

const MOST_WAITS_NAMED = 5;
const LONGEST_VALUE = 200;

/** Says why the delivery has not gone out. A due one has a reason only if an earlier try failed. */
export function messageOf({ status, retry, refusal, held }: Delivery): string | undefined {
  if (status.state === 'due') return retry?.message ?? refusal?.message;
  if (status.state === 'held')
    return held ? 'its record may be in the system already' : 'its create in another system is held';
  if (status.state !== 'waiting') return status.message;
  const { waitsFor } = status;
  const more = waitsFor.length - MOST_WAITS_NAMED;
  const named = waitsFor.slice(0, MOST_WAITS_NAMED).map((wait) => wait.message);
  return [...named, ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}

type Subject = Pick<Problem, 'endpoint' | 'key' | 'keySystem' | 'target' | 'model' | 'entity'>;

/** Lists the entity's problems, dismissed ones included. Those of endpoints that the hub no longer has are left out. */
export function problemsOfEntity(hub: Hub, entity: Entity): Problem[] {
  const model = modelById(hub, entity.model)?.name;
  const about = (id: string, origin: string | undefined): Subject[] => {
    const endpoint = endpointById(hub, id);
    if (!endpoint) return [];
    const [source, own] = [sourceLink(entity, origin), writableLink(entity, endpoint.space.id)];
    const key = source?.key?.text ?? null;
    const keySystem = source && systemName(hub, source.system);
    const target = own?.key && own !== source ? { system: endpoint.system.name, key: own.key.text } : undefined;
    return [{ endpoint: endpoint.name, key, keySystem, target, model, entity: entity.id }];
  };
  const stuck = entity.deliveries.filter((delivery) => isShownAsProblem(delivery) || isDismissed(delivery));
  const deliveries = stuck.flatMap((delivery) =>
    about(delivery.endpoint, delivery.origin).map((subject): Problem => {
      const kind = delivery.status.state as ProblemKind;
      const hasRecord = writableLink(entity, endpointById(hub, delivery.endpoint)?.space.id ?? '') && !isGone(delivery);
      return {
        id: deliveryProblemId(entity, delivery),
        kind,
        ...subject,
        message: messageOf(delivery) ?? '',
        since: delivery.since,
        answers: hasRecord ? answersBut(kind, 'create') : undefined,
        dismissed: isDismissed(delivery) || undefined,
      };
    }),
  );
  const conflicts = entity.conflicts.flatMap((conflict) =>
    about(conflict.endpoint, conflict.endpoint).map((subject): Problem => {
      const { property } = conflict;
      const sides = [entity.values[property] ?? conflict, conflict].map(({ system, value }) => ({
        system: systemName(hub, system),
        value,
      }));
      const values = sides.map(({ system, value }) => `${JSON.stringify(value).slice(0, LONGEST_VALUE)} in ${system}`);
      const message = `${property} is ${values.join(' but ')}. Resolve it with --keep SYSTEM`;
      const since = Date.parse(conflict.at);
      return {
        id: conflictProblemId(entity, conflict),
        kind: 'conflict',
        ...subject,
        message,
        since,
        conflict: { property, sides },
      };
    }),
  );
  const duplicates = duplicatesOf(hub, entity).filter(({ link }) => !isBeingRemoved(entity, link));
  return [...deliveries, ...conflicts, ...duplicates.map((duplicate) => duplicateProblem(entity, duplicate))];
}

function duplicateProblem(entity: Entity, duplicate: Duplicate): Problem {
  const { name, system, model, subscribing } = duplicate.endpoint;
  const key = duplicate.link.key?.text ?? '';
  const mayDelete = subscribing?.operations.includes('delete');
  const answers = `${mayDelete ? '--delete, ' : ''}--unmerge or --dismiss`;
  return {
    id: duplicateProblemId(entity, duplicate),
    kind: 'duplicate',
    endpoint: name,
    key,
    keySystem: system.name,
    model: model.name,
    entity: entity.id,
    message:
      `a merge has left two records of one ${model.name} in ${system.name}, and the hub does not write to "${key}". ` +
      `Delete one of them there, or resolve it with ${answers}`,
    answers: mayDelete ? undefined : answersBut('duplicate', 'delete'),
    dismissed: duplicate.link.duplicate === 'dismissed' || undefined,
  };
}
