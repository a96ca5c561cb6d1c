import { addHistory } from '../entity/history';
import { isDisputed, observe, writableLink } from '../entity/links';
import { addFollowUp, type Step } from '../entity/step';
import type { Entity, Link, LoserSide, StoredValue, SystemValue } from '../entity/types';
import { originIn } from '../hub/between-hubs';
import type { Channel } from '../hub/channel';
import { modelById } from '../hub/topology';
import type { Model, Property } from '../hub/types';
import { comparisonsOf, meanTheSame } from '../matching/values';
import { instantFromMillis } from '../values/calendar';
import { digestJson } from '../values/digest';
import { getField } from '../values/fields';
import { resembles } from '../values/resemble';
import type { Instant, Value, Values } from '../values/types';
import { readsAsWritten, typeOf, type Found } from './as-written';
import { fieldId } from './field-id';
import { wasForgotten, withoutForgotten } from './forget';
import { CLOCK_TOLERANCE_MS, isInFuture } from './freshness';
import { visibleValue } from './view';

/** Merges what a system holds into the entity, property by property. */

/** Once the system has rewritten a value in the same way this many times, the hub stops writing that value. */
export const MOST_REWRITES = 3;

export interface Merging {
  step: Step;
  channel: Channel;
  entity: Entity;
  link: Link;
  /** The record's `modifiedAt`, or else now. */
  at: Instant;
}

export interface Merged {
  /** The values that differ from those last seen, apart from the system's rewrites of the hub's own writes. */
  edits: Values;
  /** Those of them that the hub took. */
  taken: string[];
}

export function mergeValues(merging: Merging, found: Found): Merged {
  const { channel, entity, link } = merging;
  const { seen } = observe(link, channel.publisher.id);
  const isWrittenTo = link === writableLink(entity, link.space);
  const joinsLater = entity.published && !channel.publisher.publishing.skipIndex;
  const merged: Merged = { edits: {}, taken: [] };
  const resplit = isWrittenTo && channel.computed.size > 0 ? resplitFields(merging, seen) : [];
  for (const property of channel.space.model.properties) {
    const { name } = property;
    const [before, value] = [seen[name], found.values[name]];
    const isContested = isWrittenTo && channel.contested.has(name);
    if (isContested && value === before) keepEarlierEdit(merging, property, found);
    if (value === undefined || value === before) continue;
    seen[name] = value;
    // A value that was read before the endpoint became two-way counts as sent.
    if (isContested && before !== undefined && link.sent?.[name] === undefined) (link.sent ??= {})[name] = before;
    if (before === undefined && value === null && joinsLater && property.owner !== link.system) {
      // An empty field in a record that is linked for the first time does not clear the hub's value.
      if (isContested) (link.sent ??= {})[name] = null;
      continue;
    }
    if (isLateRewrite(merging, property, found)) continue;
    const origin = originIn(channel.publisher, found.record, property);
    const edit = { value, endpoint: channel.publisher.id, system: link.system, at: merging.at, ...origin };
    if (origin?.route.includes(entity.id)) {
      noteReturn(merging, name, edit, isContested);
      continue;
    }
    merged.edits[name] = value;
    if (!isContested && before === undefined && isOtherSpelling(merging, name, edit)) continue;
    if (isContested ? decideTwoWay(merging, property, edit, before === undefined) : decideOneWay(merging, property)) {
      keepForeignValues(merging.step, entity, property, edit);
      takeValue(entity, name, edit);
      merged.taken.push(name);
    }
  }
  for (const parts of resplit) mergeOtherParts(merging, parts, found, merged);
  return merged;
}

/**
 * Gives the parts of each field that joins several properties, and splits in another place: `Mary Ann` and `Evans` read
 * back as `Mary` and `Ann Evans`. A part that the system has only cut or respelt is no sign of that.
 */
function resplitFields({ channel, link }: Merging, seen: Values): Property[][] {
  const hasOtherText = (property: Property): boolean => {
    const [value = null, sent] = [seen[property.name], link.sent?.[property.name]];
    return value !== null && sent !== undefined && value !== sent && !resembles(value, sent, typeOf(property));
  };
  return channel.joined.filter((parts) => parts.some(hasOtherText));
}

/** An edited part of such a field fits only the system's own split, so the other parts share its fate. */
function mergeOtherParts(merging: Merging, parts: Property[], { values }: Found, merged: Merged): void {
  const { channel, entity, link } = merging;
  const edited = parts.map(({ name }) => name).filter((name) => Object.hasOwn(merged.edits, name));
  for (const property of parts) {
    const { name } = property;
    const [value, sent] = [values[name], link.sent];
    if (edited.includes(name) || !channel.contested.has(name) || value === undefined) continue;
    if (sent?.[name] === undefined || sent[name] === value) continue;
    const edit = { value, endpoint: channel.publisher.id, system: link.system, at: merging.at };
    if (edited.some((part) => isDisputed(entity, link, part))) {
      sent[name] = value;
      if (!isDisputed(entity, link, name)) entity.conflicts.push({ ...edit, property: name, space: link.space });
    } else if (edited.some((part) => entity.values[part]?.value === values[part])) {
      merged.edits[name] = value;
      if (!decideTwoWay(merging, property, edit, false)) continue;
      takeValue(entity, name, edit);
      merged.taken.push(name);
    }
  }
}

/** Says whether the hub that the edit comes from has had the stored value, and so would not take it back. */
const hasBeenAtSender = (stored: StoredValue, { route }: StoredValue): boolean =>
  stored.route?.includes(route?.at(-1) ?? '') === true;

/** The hub's own value has come round a ring of hubs. It is no edit, and may be out of date by now. */
function noteReturn({ entity, link }: Merging, name: string, returned: StoredValue, isContested: boolean): void {
  entity.conflicts = entity.conflicts.filter(({ property, space }) => property !== name || space !== link.space);
  if (!isContested) return;
  (link.sent ??= {})[name] = returned.value;
  const stored = entity.values[name];
  // Each of the two hubs has given up its value for the other's, so only a person can decide.
  if (stored && stored.value !== returned.value && hasBeenAtSender(stored, returned))
    entity.conflicts.push({ ...returned, property: name, space: link.space });
}

export function takeValue(entity: Entity, name: string, edit: StoredValue): void {
  entity.values[name] = edit;
  entity.conflicts = entity.conflicts.filter(({ property, value }) => property !== name || value !== edit.value);
}

/** Says whether the two are one value, or two spellings of it. */
export function areOneValue(
  { hub }: Step,
  entity: Entity,
  name: string,
  one?: SystemValue,
  other?: SystemValue,
): boolean {
  if ((one?.value ?? null) === (other?.value ?? null)) return true;
  const model = modelById(hub, entity.model);
  return model !== undefined && comparisonsOf(model).has(name) && meanTheSame(hub, model, name, one, other);
}

export function keepLoser(step: Step, entity: Entity, property: string, kept: LoserSide, lost: LoserSide): void {
  if (lost.value !== null && areOneValue(step, entity, property, kept, lost)) return;
  const sideOf = ({ system, endpoint, value }: LoserSide): LoserSide => ({ system, endpoint, value });
  const loser = withoutForgotten(step.hub, entity.model, { property, kept: sideOf(kept), lost: sideOf(lost) });
  if (loser) addFollowUp(step, entity, { kind: 'loser', loser });
  const values = loser && { [property]: lost.value };
  addHistory(step, entity, { event: 'conflict', endpoint: lost.endpoint, values, message: 'this value lost' });
}

/**
 * Until a property's owner gives a value, each two-way system keeps its own. When the owner's first value or a deletion
 * replaces those values, they are kept as losers.
 */
export function keepForeignValues(
  step: Step,
  entity: Entity,
  { name, owner }: Property,
  kept: LoserSide,
  links = entity.links,
): void {
  if (owner === undefined || entity.values[name]) return;
  for (const { system, sent } of links) {
    const value = sent?.[name] ?? null;
    if (value !== null && !wasForgotten(entity, name, value)) keepLoser(step, entity, name, kept, { system, value });
  }
}

/** Does the same for records that a merge or an unmerge is about to give these values. */
export function keepAllForeignValues(step: Step, entity: Entity, values: Entity['values'], links: Link[]): void {
  for (const property of modelById(step.hub, entity.model)?.properties ?? []) {
    const kept = values[property.name];
    if (kept) keepForeignValues(step, entity, property, kept, links);
  }
}

/**
 * Version 0.1.0 read a derived property one way, and left an edit in its system where an owner or a rank kept it out of
 * the hub. The next write replaces that edit, so it becomes a loser. Only the digests of the fields show that it is one.
 */
function keepEarlierEdit(merging: Merging, property: Property, { values, record = null }: Found): void {
  const { step, channel, entity, link } = merging;
  const { name } = property;
  const [stored, value = null] = [entity.values[name], values[name]];
  const { subscriber, followed, computed } = channel;
  if (!subscriber || !computed.has(name) || link.sent?.[name] !== undefined || !stored || value === null) return;
  if (decideOneWay(merging, property) || resembles(value, stored.value, typeOf(property))) return;
  const isEdited = [...followed].some(([{ field }, names]) => {
    const written = names.includes(name) ? link.written?.[fieldId(subscriber, field)] : undefined;
    return written !== undefined && written !== digestJson(getField(record, field) ?? null);
  });
  if (!isEdited) return;
  (link.sent ??= {})[name] = value;
  keepLoser(step, entity, name, stored, { system: link.system, value });
}

function isLateRewrite({ link }: Merging, property: Property, found: Found): boolean {
  if (!link.settling?.includes(property.name)) return false;
  link.settling = link.settling.filter((name) => name !== property.name);
  const isOwn = readsAsWritten(property, found, { sent: link.sent ?? {}, fields: link.settlingFields });
  if (link.settlingFields) Reflect.deleteProperty(link.settlingFields, property.name);
  return isOwn;
}

function rankOf(model: Model, system: string): number {
  const ranks = typeof model.conflicts === 'object' ? model.conflicts.prefer : [];
  return ranks.includes(system) ? ranks.indexOf(system) : ranks.length;
}

/** A record that is linked for the first time does not respell the hub's value, unless its system has a higher rank. */
function isOtherSpelling({ step, channel, entity }: Merging, name: string, edit: StoredValue): boolean {
  const { model } = channel.space;
  const stored = entity.values[name];
  if (!stored || !comparisonsOf(model).has(name) || stored.value === edit.value) return false;
  return rankOf(model, edit.system) >= rankOf(model, stored.system) && meanTheSame(step.hub, model, name, stored, edit);
}

function decideOneWay({ channel, entity, link }: Merging, property: Property): boolean {
  if (property.owner !== undefined) return property.owner === link.system;
  const stored = entity.values[property.name];
  const { model } = channel.space;
  return !stored || stored.value === null || rankOf(model, link.system) <= rankOf(model, stored.system);
}

function decideTwoWay(merging: Merging, property: Property, edit: StoredValue, isFirst: boolean): boolean {
  const { step, channel, entity, link } = merging;
  const { name } = property;
  const sent = (link.sent ??= {});
  const lastSent = sent[name];
  const { subscriber, space } = channel;
  const toSend = subscriber && visibleValue(step.hub, { subscriber, space }, entity, name);
  const stored = entity.values[name];
  const disputed = entity.conflicts.find((conflict) => conflict.property === name && conflict.space === link.space);
  entity.conflicts = entity.conflicts.filter((conflict) => conflict !== disputed);
  sent[name] = edit.value;

  if (stored?.value === edit.value) return false;
  const isForeign = property.owner !== undefined && property.owner !== edit.system;
  if (lastSent !== undefined) countRewrite(link, property, lastSent, edit.value, isForeign);
  const isInStep = toSend === undefined || (isFirst ? toSend === null : toSend === lastSent);
  // An edit that only respells the value is passed on like any other, unless it would be a conflict.
  const hasCompare = comparisonsOf(space.model).has(name);
  const mayDiffer = isFirst
    ? hasCompare || space.model.match.flat().includes(name)
    : hasCompare && (!isInStep || disputed);
  if (stored && mayDiffer && meanTheSame(step.hub, space.model, name, stored, edit)) {
    sent[name] = stored.value;
    return false;
  }
  if (!stored && (!isForeign || edit.value === null)) return !isForeign;
  if (entity.deleted) keepLoser(step, entity, name, { ...entity.deleted, value: null }, edit);
  if (entity.deleted && !isForeign) {
    const observation = observe(link, edit.endpoint);
    observation.lateEdits = [...new Set([...(observation.lateEdits ?? []), name])];
  }
  if (!stored || entity.deleted) return false;
  if (isForeign) {
    keepLoser(step, entity, name, stored, edit);
    return false;
  }
  // An undo gives way to an edit that was made before the old value reached this system.
  if (stored.restoredBy !== undefined && !isFirst) return true;
  // An edit to a duplicate record is weighed against the survivor's value, once the absorbed entity has taken it.
  if (entity.absorbedBy !== undefined) return true;
  if (property.owner !== undefined || (isInStep && !disputed)) return true;
  return settleConflict(merging, name, stored, edit);
}

function settleConflict(
  { step, channel, entity, link }: Merging,
  name: string,
  stored: StoredValue,
  edit: StoredValue,
): boolean {
  const { model } = channel.space;
  if (model.conflicts === 'review') {
    entity.conflicts.push({ ...edit, property: name, space: link.space });
    return false;
  }
  const lead = rankOf(model, stored.system) - rankOf(model, edit.system);
  const wins = lead === 0 ? timeOf(edit, step) > timeOf(stored, step) : lead > 0;
  keepLoser(step, entity, name, wins ? edit : stored, wins ? stored : edit);
  if (!wins && hasBeenAtSender(stored, edit)) delete stored.route;
  return wins;
}

/** A time in the future would win every conflict, so it counts as a little while ago. */
function timeOf({ at }: StoredValue, { now }: Step): Instant {
  return isInFuture(at, now) ? instantFromMillis(now - CLOCK_TOLERANCE_MS) : at;
}

/** Notices a system that keeps changing what the hub writes, which would otherwise go on for ever. */
function countRewrite(link: Link, property: Property, written: Value, found: Value, isPutBack: boolean): void {
  const { [property.name]: last, ...others } = link.bounces ?? {};
  if (!isPutBack && !resembles(found, written, typeOf(property))) {
    if (last) link.bounces = others;
    return;
  }
  const count = last?.written === written && last.found === found ? last.count + 1 : 1;
  link.bounces = { ...others, [property.name]: { written, found, count } };
}
