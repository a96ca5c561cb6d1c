import type { Delivery, Intent, Wait } from '../entity/delivery';
import { isRemoved } from '../entity/entity';
import { lastKeyIn, sourceLink, writableLink } from '../entity/links';
import type { Entity, Link } from '../entity/types';
import { evaluate } from '../expressions/evaluate';
import { readBackChannel } from '../hub/channel';
import { tablesFingerprint } from '../hub/fingerprint';
import { endpointById, listsOf } from '../hub/topology';
import type { ChildrenEntry, MapEntry, Operation, RecordMap, Subscriber } from '../hub/types';
import { RecordError } from '../maps/reading';
import { digestJson } from '../values/digest';
import { keyOf, keyToJson, splitKey, toKey } from '../values/keys';
import type { Json, Key } from '../values/types';
import { chooseWrite, parentOf, type Chooser, type Planner } from './choose-write';
import { skipIndexEndpoints } from './forget';
import { MOST_REWRITES } from './merge';
import { mirrorColumns, remoteId } from './mirror';
import { digestsOf, fieldsToSend } from './fields-to-send';
import { assemble, renderFields, writtenStateOf, type RenderedField } from './render';
import { scopeOf } from './scope';
import { listedChildren } from './unsent-changes';

/** Decides the one write that brings a subscriber's record up to date. */

export type Field = [field: string, value: Json];

export interface Write {
  intent: Intent;
  fields: Field[];
}

export type Plan =
  { is: 'nothing' } | { is: 'waiting'; waits: Wait[] } | ({ is: 'write'; isFilteredOut?: true } & Write);

const NOTHING: Plan = { is: 'nothing' };

export const chooserOf = ({ step, set, subscriber, isFamilyWork }: Planner): Chooser => ({
  hub: step.hub,
  neighbours: set,
  subscriber,
  isFamilyWork,
});

/** `current` is the two-way record as just read. Throws a `RecordError` where the entity cannot be written. */
export async function planWrite(planner: Planner, entity: Entity, delivery: Delivery, current?: Json): Promise<Plan> {
  const { step, set, subscriber } = planner;
  const { hub } = step;
  const { space, map, subscribing } = subscriber;
  const choice = await chooseWrite(chooserOf(planner), entity, delivery);
  if (!choice) return NOTHING;
  if ('waits' in choice) return { is: 'waiting', waits: choice.waits };

  const { operation, ends, isFilteredOut } = choice;
  const link = writableLink(entity, space.id);
  const isWhole = subscribing.writes !== 'records';
  const channel = readBackChannel(hub, subscriber);
  const renderer = { hub, neighbours: set, subscriber, omit: operation === 'create' ? (delivery.omit ?? []) : [] };
  const level = { space, map, channel, entity };
  const render = (as: Operation): Promise<RenderedField[]> => renderFields({ ...renderer, operation: as }, level);
  const isRowHidden = isFilteredOut === true && subscribing.writes === 'mirror';
  const hasValues = !isRowHidden && (operation !== 'delete' || isWhole);
  const all = hasValues ? await render(link ? 'update' : 'create') : isRowHidden ? emptyLists(map) : [];
  const rendered = all.filter(({ entry }) => !link || isStillKnown(planner, entity, entry));

  const marks = {
    isDeleted: isRemoved(entity) || isRowHidden,
    isReturn: link?.ended === 'inactive' && !entity.deleted && !isFilteredOut,
  };
  let sending = rendered;
  if (operation === 'update' && link) {
    const changed = fieldsToSend(planner, { entity, delivery, link }, rendered, current);
    const isRowOutdated = subscribing.writes === 'mirror' && hasRowMoved(subscriber, entity, link, marks.isDeleted);
    if (changed.length === 0 && !marks.isReturn && !isRowOutdated) return NOTHING;
    if (!isWhole) sending = rendered.filter((field) => changed.includes(field) || field.entry.kind === 'constant');
    refuseEndlessWrite(subscriber, link, sending);
  }
  const waits = sending.flatMap((field) => field.waits);
  if (waits.length > 0) return { is: 'waiting', waits: uniqueWaits(waits) };

  const fields = sending
    .filter(({ partial, value }) => !partial || value !== null)
    .map(({ entry, value }): Field => [entry.field, value]);
  const key = link ? link.key : await chosenKey(planner, entity, fields);
  const sendsKey = key && (!link || isWhole) && subscribing.writes !== 'mirror';
  if (sendsKey) fields.push(...keyFields(subscriber, key, fields));
  if (!link && subscribing.marker !== undefined) fields.push([subscribing.marker, entity.id]);
  if (operation === 'delete' && (isWhole || ends === 'inactive')) {
    fields.push(...(await render('delete')).map(({ entry, value }): Field => [entry.field, value]));
  }
  if (ends === 'inactive') fields.push(...(subscribing.inactivate ?? []));
  if (marks.isReturn) fields.push(...(subscribing.reactivate ?? []));

  const written = digestsOf(subscriber, sending);
  const requestDigest = digestJson([operation, ...fields]);
  if (subscribing.writes === 'mirror') {
    fields.push(...mirrorColumns(hub, level, marks.isDeleted));
    written.deleted = String(marks.isDeleted);
    written.tables = tablesFingerprint(map);
  }
  const parent = parentOf(chooserOf(planner), entity);
  const intent: Intent = {
    id: planner.newId(),
    entity: entity.id,
    endpoint: subscriber.id,
    serial: delivery.serial,
    changes: delivery.changes,
    decidedAt: step.now,
    operation: subscribing.writes === 'mirror' && marks.isDeleted && link ? 'delete' : operation,
    ends,
    key,
    parentKey: parent && lastKeyIn(parent, endpointById(hub, subscriber.parent ?? '')?.space.id ?? ''),
    ...writtenStateOf(channel, sending, current),
    written,
    digest: requestDigest,
    partial: sending.some((field) => field.partial) || undefined,
  };
  return { is: 'write', intent, fields, isFilteredOut };
}

/** A warehouse row that is filtered out keeps its last values, and its children's rows are marked as deleted with it. */
function emptyLists(map: RecordMap): RenderedField[] {
  const lists = listsOf(map).filter(({ writeOn }) => writeOn.length > 0);
  return lists.map((entry) => ({ entry, value: [], waits: [], sent: {} }));
}

/** Whether a warehouse's row was last written with another `IsDeleted`, or to other tables. */
function hasRowMoved({ map }: Subscriber, entity: Entity, { written }: Link, isDeleted: boolean): boolean {
  if (written?.deleted !== String(isDeleted)) return true;
  return !entity.isForgotten && written.tables !== tablesFingerprint(map);
}

/**
 * Says whether the entry can still be rendered. If the entity's children were deleted with it, or its values were
 * dropped, lists and computed fields would come out empty and wipe what the record has.
 */
function isStillKnown(planner: Planner, entity: Entity, entry: MapEntry): boolean {
  const { subscribing } = planner.subscriber;
  const isIntact = !entity.isForgotten && (!entity.deleted || subscribing.writes !== 'records');
  if (isIntact) return entry.kind !== 'children' || !hasForgottenChild(planner, entity, entry);
  return entry.kind === 'related'
    ? entry.refresh && entry.from !== undefined
    : entry.kind !== 'children' && entry.kind !== 'expression';
}

/** After a merge, an entity that has all its values may list children whose values `skipIndex` has dropped. */
function hasForgottenChild(planner: Planner, parent: Entity, { space, property, map }: ChildrenEntry): boolean {
  const { step, set, subscriber } = planner;
  if (skipIndexEndpoints(step.hub).size === 0) return false;
  return listedChildren(step.hub, { subscriber, space }, set, parent, property).some(
    (child) => child.isForgotten === true || listsOf(map).some((list) => hasForgottenChild(planner, child, list)),
  );
}

function refuseEndlessWrite(subscriber: Subscriber, link: Link, fields: RenderedField[]): void {
  for (const [name, value] of fields.flatMap(({ sent }) => Object.entries(sent))) {
    const rewrite = link.bounces?.[name];
    if (rewrite?.written !== value || rewrite.count < MOST_REWRITES) continue;
    throw new RecordError(
      `${subscriber.system.name} has changed ${name} from ${JSON.stringify(value)} to ${JSON.stringify(rewrite.found)} ` +
        `${rewrite.count} times after the hub wrote it. If it rewrites values after answering, set rewritesLate: true`,
    );
  }
}

function uniqueWaits(waits: Wait[]): Wait[] {
  const unique = new Map<string, Wait>();
  for (const wait of waits) {
    const id = `${wait.entity}|${wait.space}`;
    if (unique.get(id)?.optional !== undefined || !unique.has(id)) unique.set(id, wait);
  }
  return [...unique.values()];
}

/** The key of a new record, where the hub and not the system chooses it. */
async function chosenKey(
  { step, set, subscriber }: Planner,
  entity: Entity,
  fields: Field[],
): Promise<Key | undefined> {
  const { space, map, subscribing } = subscriber;
  const { keySource, writes } = subscribing;
  if (writes === 'mirror') return remoteId(step.hub, space, entity);
  if (keySource === undefined) {
    return writes === 'files' && subscriber.key.length > 0
      ? keyOf(assemble(subscriber, fields), subscriber.key)
      : undefined;
  }
  if (keySource === 'publisher') return sourceLink(entity)?.key;
  const scope = scopeOf(step.hub, set, { subscriber, space }, map, entity);
  const value = 'property' in keySource ? scope[keySource.property] : await evaluate(keySource.expression, scope);
  const key = toKey(value ?? null);
  if (!key)
    throw new RecordError(
      `keySource gives no key: ${'property' in keySource ? keySource.property : keySource.expression} is empty`,
    );
  return key;
}

function keyFields({ key: names }: Subscriber, key: Key, given: Field[]): Field[] {
  const parts = names.length === 1 ? [keyToJson(key)] : splitKey(key.text, names.length);
  const isGiven = (name: string, part: Json): boolean =>
    given.some(([field, value]) => field === name && toKey(value)?.text === toKey(part)?.text);
  return names.flatMap((name, position): Field[] => {
    const part = parts[position] ?? null;
    return isGiven(name, part) ? [] : [[name, part]];
  });
}
