import { audienceFingerprint } from './fingerprint';
import { followedProperties } from './followed';
import { memo } from './memo';
import { listsOf, publisherById, publishersOf, subscribersOf } from './topology';
import type { ChildrenEntry, Hub, MapEntry, Property, Publisher, RecordMap, Space, Subscriber } from './types';

/** How one publisher reads one kind of entity, at the top of its records or nested, and what is written back. */
export interface Channel {
  publisher: Publisher;
  space: Space;
  map: RecordMap;
  /** On a nested channel: the reference to the parent. */
  by?: string;
  /** The subscriber that writes what this reads. */
  subscriber?: Subscriber;
  /** The subscriber's entries that are read back, each with the properties that `seen` and `sent` follow for it. */
  followed: Map<MapEntry, string[]>;
  /** The followed properties that pass through expressions, each with the fields that it is derived from but not written to. */
  computed: Map<string, string[]>;
  /** For each field that joins several properties, those properties. */
  joined: Property[][];
  /** The properties that both sides can change. */
  contested: Set<string>;
  lists: Map<string, ListChannel>;
  /**
   * With `skipIndex`, a digest of the subscribers. When they change, records whose values the hub dropped are published
   * again.
   */
  audience?: string;
}

export interface ListChannel extends Channel {
  by: string;
  entry: ChildrenEntry;
  /** The space of the records or items that hold the list. */
  parentSpace: Space;
}

function buildChannel(
  reader: Pick<Channel, 'publisher' | 'space' | 'map' | 'by'>,
  writer: { subscriber: Subscriber; map: RecordMap } | undefined,
): Channel {
  const { publisher, map } = reader;
  const readable = (entry: MapEntry): boolean => entry.kind !== 'children' || !publisher.publishing.headerOnly;
  const properties = writer ? followedProperties(map, writer.map, reader.by) : [];
  const updates = writer?.subscriber.subscribing.operations.includes('update') === true;
  const followed: Channel['followed'] = new Map();
  const computed: Channel['computed'] = new Map();
  const contested = new Set<string>();
  for (const { property, writers, unwrittenFields } of properties) {
    if (unwrittenFields) computed.set(property, unwrittenFields);
    for (const entry of writers.filter(readable)) {
      followed.set(entry, [...(followed.get(entry) ?? []), property]);
      if (updates && entry.writeOn.includes('update')) contested.add(property);
    }
  }
  const joined = [...followed.values()]
    .map((names) => reader.space.model.properties.filter(({ name }) => names.includes(name)))
    .filter((parts) => parts.length > 1);
  const lists: Channel['lists'] = new Map();
  for (const entry of listsOf(map).filter(readable)) {
    const { name, by } = entry.property;
    const written = [...followed.keys()].find((other) => other.kind === 'children' && other.property.name === name);
    const nestedWriter = writer && written?.kind === 'children' ? { ...writer, map: written.map } : undefined;
    const nested = buildChannel({ publisher, space: entry.space, map: entry.map, by }, nestedWriter);
    lists.set(name, { ...nested, by, entry, parentSpace: reader.space });
  }
  return { ...reader, subscriber: writer?.subscriber, followed, computed, joined, contested, lists };
}

const readBackChannels = memo((hub: Hub): Map<Subscriber, Channel | undefined> => {
  const build = (subscriber: Subscriber): Channel | undefined => {
    const publisher = publisherById(hub, subscriber.subscribing.readBackBy);
    if (!publisher) return undefined;
    return buildChannel({ publisher, space: publisher.space, map: publisher.map }, { subscriber, map: subscriber.map });
  };
  return new Map(subscribersOf(hub).map((subscriber) => [subscriber, build(subscriber)]));
});

/** The channel through which a two-way subscriber's writes come back. */
export function readBackChannel(hub: Hub, subscriber: Subscriber): Channel | undefined {
  return readBackChannels(hub).get(subscriber);
}

const channels = memo((hub: Hub): Map<Publisher, Channel> => {
  const build = (publisher: Publisher): Channel => {
    const writers = subscribersOf(hub).filter(({ subscribing }) => subscribing.readBackBy === publisher.id);
    const writer = writers.find(({ subscribing }) => subscribing.operations.includes('update')) ?? writers[0];
    const { space, map } = publisher;
    const audience = publisher.publishing.skipIndex ? audienceFingerprint(hub, publisher) : undefined;
    return (
      (writer && readBackChannel(hub, writer)) ?? { ...buildChannel({ publisher, space, map }, undefined), audience }
    );
  };
  return new Map(publishersOf(hub).map((publisher) => [publisher, build(publisher)]));
});

export function channelOf(hub: Hub, publisher: Publisher): Channel {
  const channel = channels(hub).get(publisher);
  if (!channel) throw new Error(`${publisher.name} is no publisher of ${hub.name}`);
  return channel;
}

/** How many lists deep the channel reads. */
export function depthOf(channel: Channel): number {
  return Math.max(0, ...[...channel.lists.values()].map((list) => 1 + depthOf(list)));
}
