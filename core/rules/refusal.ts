import type { EntitySet } from '../entity/entity-set';
import { linkByKey, observationOf } from '../entity/links';
import type { Entity, Link } from '../entity/types';
import type { Channel } from '../hub/channel';
import type { Property } from '../hub/types';
import type { ResolvedRecord } from './resolved-record';

/** Says why a record that could be read cannot be merged, given what the hub knows of it and of its children. */
export function refusalOf(
  set: EntitySet,
  channel: Channel,
  entity: Entity | undefined,
  link: Link | undefined,
  resolved: ResolvedRecord,
  place = '',
): string | undefined {
  const missing = missingRequired(channel, entity, link, resolved);
  if (missing !== undefined) return place + missing;
  // This message names its own place.
  const outdated = outdatedSpelling(channel, link, resolved);
  if (outdated !== undefined) return outdated;
  for (const [name, list] of channel.lists) {
    for (const [position, item] of (resolved.lists[name] ?? []).entries()) {
      const child = set.byKey(list.space.id, item.key.text);
      const childLink = child && linkByKey(child, list.space.id, item.key.text);
      const refusal = refusalOf(set, list, child, childLink, item, `${place}${list.entry.field}[${position}]: `);
      if (refusal !== undefined) return refusal;
    }
  }
  return undefined;
}

/** A lookup's former row explains what a record held already. It gives no meaning to an edit, or to a new record. */
function outdatedSpelling(
  channel: Channel,
  link: Link | undefined,
  { outdated = {}, values }: ResolvedRecord,
): string | undefined {
  const held = [observationOf(link, channel.publisher.id)?.seen, link?.unread?.sent];
  for (const [name, message] of Object.entries(outdated))
    if (values[name] !== undefined && !held.some((known) => known?.[name] === values[name])) return message;
  return undefined;
}

function missingRequired(
  channel: Channel,
  entity: Entity | undefined,
  link: Link | undefined,
  resolved: ResolvedRecord,
): string | undefined {
  const empty = channel.space.model.properties.find(
    (property) =>
      property.required && property.name !== channel.by && leavesEmpty(channel, entity, link, resolved, property),
  );
  if (!empty) return undefined;
  const field = channel.map.entries.find((entry) => 'property' in entry && entry.property === empty)?.field;
  return `${empty.name} is required, but ${field === undefined ? 'no field gives it' : `field "${field}" is empty`}`;
}

function leavesEmpty(
  { publisher, space }: Channel,
  entity: Entity | undefined,
  link: Link | undefined,
  resolved: ResolvedRecord,
  { kind, name, owner }: Property,
): boolean {
  if (kind === 'children') return resolved.lists[name]?.length === 0;
  if (owner !== undefined && owner !== space.system.id) return false;
  const given = resolved.values[name];
  if (given !== undefined && given !== null && given !== '') return false;
  const observation = observationOf(link, publisher.id);
  if (given === undefined && observation && publisher.publishing.skipIndex) return false;
  const seen = observation?.seen[name];
  const clears = given === '' || (given === null && seen !== undefined && seen !== null);
  return clears || (entity?.values[name]?.value ?? null) === null;
}
