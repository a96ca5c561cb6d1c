import { announceChange } from '../entity/deliveries';
import { isLive } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { addHistory } from '../entity/history';
import { observationOf, removeLink } from '../entity/links';
import { absorbedInto, pathToSurvivor } from '../entity/merged';
import { addFollowUp, type Step } from '../entity/step';
import type { Entity, Link, Observation, StoredValue, Unmerged } from '../entity/types';
import { modelById, namesParent, publishersOf, spaceById } from '../hub/topology';
import type { Space } from '../hub/types';
import { instantFromMillis } from '../values/calendar';
import { resembles } from '../values/resemble';
import type { Value, Values } from '../values/types';
import { typeOf } from './as-written';
import { adoptLink, describeEntity } from './identity';
import { keepAllForeignValues } from './merge';
import { announceValues } from './merged-values';
import { fillMissingItems } from './related-data';

/**
 * Takes a record out of its entity, in three steps that are each safe to repeat. The entity gives up the record and its
 * values (`takeOut`). A follow-up gives them to the entity that leaves (`restore`), and then moves the references back.
 */

/** The request does not fit what the hub holds. The message is a whole sentence for the person who asked. */
export class MergeRefusal extends Error {}

const isPublished = ({ observations }: Link): boolean => observations.some(({ status }) => status !== undefined);
const upTo = (ids: string[] | undefined, id: string): string[] | undefined =>
  ids?.includes(id) && ids[0] !== id ? ids.slice(0, ids.indexOf(id)) : undefined;

/** Returns what has to leave to set this record apart: an entity that was absorbed, or else one link. */
function partToLeave(step: Step, set: EntitySet, owner: Entity, link: Link): Entity | Link {
  const cameWith = set.get(link.mergedFrom?.[0]);
  if (link.ended === 'merged' || link.ended === 'replaced')
    throw new MergeRefusal('Its own system has merged or replaced that record, so the hub cannot take it out.');
  if (cameWith?.absorbedBy !== undefined) return cameWith;
  if (owner.absorbedBy !== undefined) return owner;
  if (link.ended !== undefined || owner.deleted) throw new MergeRefusal('That record or its entity is deleted.');
  if (link.joined) return link;

  // The record was there first. If only one other has come to it, setting them apart is the same from either side.
  const absorbed = absorbedInto(set, owner).filter(({ published, absorbedBy }) => published && absorbedBy === owner.id);
  const own = owner.links.filter((other) => other !== link && other.ended === undefined && !other.mergedFrom);
  const [only, ...more] = [...absorbed, ...own.filter(({ joined }) => joined)];
  if (only && more.length === 0 && isPublished(link)) return only;
  if (absorbed.length > 0 && isPublished(link)) {
    const names = absorbed.map((entity) => describeEntity(step.hub, entity)).join(', ');
    throw new MergeRefusal(`Others were merged into that record's entity. Name the one to take out: ${names}.`);
  }
  if (own.some(isPublished)) return link;
  throw new MergeRefusal('That record is the only source of its entity, so there is nothing to take it out of.');
}

/** Returns the entity that leaves. It stays absorbed until its follow-up is done. */
export function takeOut(step: Step, set: EntitySet, owner: Entity, link: Link): Entity {
  const part = partToLeave(step, set, owner, link);
  if ('id' in part) {
    releaseAbsorbed(step, set, part);
    return part;
  }
  const space = spaceById(step.hub, part.space);
  if (!space) throw new MergeRefusal('The hub no longer has an endpoint for that record.');
  return releaseLinks(step, set, owner, space, [part]);
}

/** Returns a new entity for records that had none of their own. */
export function releaseLinks(step: Step, set: EntitySet, owner: Entity, space: Space, links: Link[]): Entity {
  const leaver = set.create(space);
  leaver.absorbedBy = owner.id;
  set.touch(leaver);
  release(step, owner, leaver, links);
  set.touch(owner);
  return leaver;
}

export function releaseAbsorbed(step: Step, set: EntitySet, leaver: Entity): void {
  releaseFrom(step, set, leaver, pathToSurvivor(set, leaver).slice(1));
}

/** Each holder in a chain is stored by itself, so a crash may have left some with the records of the one that leaves. */
export function releaseFromRest(step: Step, set: EntitySet, leaver: Entity): void {
  const rest = pathToSurvivor(set, leaver).filter(
    ({ absorbedBy, formerIds }) => absorbedBy !== undefined && formerIds?.includes(leaver.id),
  );
  releaseFrom(step, set, leaver, rest);
}

function releaseFrom(step: Step, set: EntitySet, leaver: Entity, holders: Entity[]): void {
  // The survivor is stored first, so that a crash cannot leave it with values of an entity that has left.
  for (const [place, holder] of holders.toReversed().entries()) {
    const links = holder.links.filter(({ mergedFrom }) => mergedFrom?.includes(leaver.id));
    release(step, holder, leaver, links);
    set.touch(holder, SAVE_ORDER.releasesKey + place);
  }
}

function release(step: Step, holder: Entity, leaver: Entity, links: Link[]): void {
  const values = valuesToTake(step, holder, leaver, links);
  const disputes = holder.conflicts.filter(({ space }) => links.some((link) => link.space === space));
  for (const { property, space: _space, ...disputed } of disputes) values[property] = disputed;
  for (const link of links) removeLink(holder, link);

  for (const [name, stored] of Object.entries(holder.values)) {
    if (isNestedBy(step, holder, name)) continue;
    const bringer = links.find((link) => observationOf(link, stored.endpoint));
    if (stored.mergedFrom ? stored.mergedFrom.includes(leaver.id) : bringer)
      holder.values[name] = valueWithout(step, holder, name, stored, bringer);
  }
  holder.conflicts = holder.conflicts.filter(({ property, value }) => value !== holder.values[property]?.value);
  const leaving = [leaver.id, ...(leaver.formerIds ?? [])];
  holder.formerIds = holder.formerIds?.filter((id) => !leaving.includes(id));
  holder.apartFrom = [...new Set([...(holder.apartFrom ?? []), leaver.id])];
  holder.unmergedAt = step.now;
  // Records may refer to it by a key that it has just given up.
  holder.hasAbsorbed = true;
  const isOnlyThere = ({ system }: Link): boolean => !holder.links.some((link) => link.system === system);
  const systems = leaver.published ? [] : links.filter(isOnlyThere).map(({ system }) => system);
  const name = describeEntity(step.hub, { ...leaver, links: [...leaver.links, ...links] });
  addHistory(step, holder, { event: 'unmerged', message: `${name} left, as entity ${leaver.id}` });
  addFollowUp(step, holder, { kind: 'unmerged', entity: leaver.id, links, values, systems });
  announceValues(step, holder);
}

/** Says whether this is a nested child's reference to its parent, which only the parent's unmerge may change. */
function isNestedBy({ hub }: Step, child: Entity, name: string): boolean {
  const model = modelById(hub, child.model);
  const property = model?.properties.find((one) => one.name === name);
  if (!model || property?.kind !== 'reference' || !namesParent(model, property)) return false;
  return !publishersOf(hub).some((publisher) => publisher.model === model);
}

/** What a record holds. Where its system has only cut or rounded what the hub wrote, the written value stands for it. */
function heldValues(step: Step, { model }: Entity, { sent = {} }: Link, { seen }: Observation): Values {
  const held = { ...seen };
  for (const property of modelById(step.hub, model)?.properties ?? []) {
    const [found, written] = [seen[property.name], sent[property.name]];
    if (found !== undefined && written !== undefined && resembles(found, written, typeOf(property)))
      held[property.name] = written;
  }
  return held;
}

/** What the records themselves have said, as opposed to what the hub has written to them. */
function valuesToTake(step: Step, holder: Entity, leaver: Entity, links: Link[]): Entity['values'] {
  const values: Entity['values'] = {};
  const at = instantFromMillis(step.now);
  for (const link of links) {
    const { system, observations, joined } = link;
    for (const observation of observations) {
      const { endpoint, modifiedAt = at } = observation;
      // An entity that was absorbed still has the values that it came with, and lacks only later edits.
      const own = { ...(leaver.published ? {} : heldValues(step, holder, link, observation)), ...joined?.own };
      for (const [name, value] of Object.entries(own)) {
        if (isNestedBy(step, holder, name)) continue;
        const isList = holder.values[name]?.value === true && typeof value === 'string';
        values[name] = { value: isList ? true : value, endpoint, system, at: modifiedAt };
      }
    }
  }
  // The records that return are cleared of values that only the other entity had.
  const [source] = Object.values({ ...leaver.values, ...values });
  if (!source || links.length === 0) return values;
  for (const { kind, name } of modelById(step.hub, holder.model)?.properties ?? []) {
    if (kind !== 'children' && holder.values[name] && !leaver.values[name] && !isNestedBy(step, holder, name))
      values[name] ??= { value: null, endpoint: source.endpoint, system: source.system, at };
  }
  return values;
}

/** The value that the entity would have if the record had never come. */
function valueWithout(step: Step, holder: Entity, name: string, stored: StoredValue, bringer?: Link): StoredValue {
  const isList = modelById(step.hub, holder.model)?.properties.some(
    (one) => one.name === name && one.kind === 'children',
  );
  const at = instantFromMillis(step.now);
  const { endpoint, system } = stored;
  if (isList) return { value: stored.value, endpoint, system, at };
  const replaced = bringer?.joined?.replaced[name];
  // The hubs that the old value came through have replaced it too, so it must be able to go back to them.
  if (replaced && !replaced.mergedFrom?.some((id) => bringer.mergedFrom?.includes(id)))
    return { ...replaced, route: undefined };
  const empty = { value: null, endpoint, system, at };
  if (stored.mergedFrom ?? replaced !== undefined) return empty;

  // Nothing was noted when the record came, so the records that stay have to tell.
  const ownValue = (link: Link, observation: Observation): Value =>
    ({ ...heldValues(step, holder, link, observation), ...link.joined?.own })[name] ?? null;
  const said = holder.links.flatMap((link) =>
    link.observations.map((one) => ({ value: ownValue(link, one), endpoint: one.endpoint, system: link.system, at })),
  );
  return said.find(({ value }) => value !== null) ?? empty;
}

/** Makes the entity that leaves one of its own, with the links and values that `from` has given up. */
export function restore(step: Step, set: EntitySet, from: Entity, leaver: Entity, { links, values }: Unmerged): void {
  const duplicates = [...leaver.links];
  const adopted = links.filter(({ joined, mergedFrom, written, ...link }) => {
    const earlier = upTo(mergedFrom, leaver.id);
    // A write that was on its way may have changed any field, so none counts as written.
    const reset = { turn: link.turn + 1, written: written && {}, mergedFrom: earlier, joined: earlier && joined };
    return adoptLink(step, set, leaver, { ...link, ...reset });
  });
  if (leaver.absorbedBy === undefined && adopted.length === 0) return;
  delete leaver.absorbedBy;
  for (const link of leaver.links) delete link.duplicate;
  keepAllForeignValues(step, leaver, values, duplicates);
  Object.assign(leaver.values, values);
  // The hubs that these values came through may have got the survivor's since, so they must be able to go back there.
  for (const stored of Object.values(leaver.values)) delete stored.route;
  leaver.published ||= leaver.links.some(isPublished);
  leaver.apartFrom = [...new Set([...(leaver.apartFrom ?? []), from.id])];
  leaver.unmergedAt = step.now;
  addHistory(step, leaver, { event: 'unmerged', message: `from entity ${from.id}` });
  announceValues(step, leaver);
  set.touch(leaver);
}

/** Points a reference at the entity that has left, if it came with that entity or was read in that entity's system. */
export function redirectBack(step: Step, set: EntitySet, referrer: Entity, from: string, unmerged: Unmerged): void {
  const { entity: to, systems } = unmerged;
  const former: Record<string, string> = {};
  for (const { kind, name } of modelById(step.hub, referrer.model)?.properties ?? []) {
    const stored = referrer.values[name];
    if (kind !== 'reference' || stored?.value !== from) continue;
    if (!(stored.via ? stored.via.includes(to) : systems.includes(stored.system))) {
      // Its record there holds the key that has left. That is no edit, and has to be written over.
      for (const { sent, observations } of referrer.links.filter(({ system }) => systems.includes(system)))
        for (const held of [sent, ...observations.map(({ seen }) => seen)]) if (held?.[name] === from) held[name] = to;
      continue;
    }
    referrer.values[name] = { ...stored, value: to, via: upTo(stored.via, to) };
    // The survivor's key may have reached a two-way record with no answer, so the way back must not count as sent.
    for (const { sent, observations } of referrer.links)
      if (sent?.[name] === to && observations.some(({ seen }) => seen[name] === from)) sent[name] = from;
    referrer.related = referrer.related.filter((item) => item.from !== name);
    former[name] = from;
  }
  const hasMoved = Object.keys(former).length > 0;
  if (!hasMoved && systems.length === 0 && unmerged.links.length === 0) return;
  fillMissingItems(step.hub, referrer, set);
  if (isLive(referrer)) announceChange(step, referrer, () => true, former);
  set.touch(referrer);
}
