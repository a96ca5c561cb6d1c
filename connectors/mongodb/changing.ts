import { isDate } from 'node:util/types';
import { DBRef, type Document } from 'mongodb';
import type { Target, Update, Written } from '../../core/connector/connection';
import { ConnectorError, fail, type Result } from '../../core/connector/failure';
import { quote } from '../../core/values/json';
import { oneByOne } from '../databases/failures';
import { refuseIfStale } from '../databases/stale';
import { AS_STORED, fromBson, fromDocument, isDocument, pathTo, toBson, type Stored } from './bson';
import type { GuardedCollection } from './collection';
import { byId, objectOrEmpty, valueAt } from './filters';
import { documentsByKey, toRecord } from './reading';

const WRITES_AT_ONCE = 8;

/** Reads the documents in one request, to learn their `_id`s and BSON types, and then writes each. */
async function withDocuments<T extends Target>(
  collection: GuardedCollection,
  targets: T[],
  write: (target: T, document: Stored) => Promise<Written>,
): Promise<Result<Written>[]> {
  const documents = await documentsByKey(
    collection,
    targets.map(({ key }) => key),
  );
  return oneByOne(
    targets,
    (target, index) => {
      const found = documents[index];
      if (found?.ok === false) throw new ConnectorError(found.failure);
      return write(target, found?.value ?? gone(target));
    },
    WRITES_AT_ONCE,
  );
}

function gone({ key }: Target): never {
  return fail('gone', `no document has the key ${quote(key.text)}`);
}

export function updateDocuments(collection: GuardedCollection, updates: Update[]): Promise<Result<Written>[]> {
  const { shape, timezone } = collection.context;
  return withDocuments(collection, updates, async (update, document) => {
    refuseIfStale(update, fromDocument(document, collection.context));
    const stages: Document[] = [];
    const unchanged: Document[] = [];
    for (const [field, value] of update.changes) {
      const path = pathTo(document, field);
      const obstacle = path
        .slice(0, -1)
        .find((step) => step.value !== undefined && step.value !== null && !isDocument(step.value));
      if (obstacle)
        fail('refused', `${field} cannot be set, since ${obstacle.name} holds ${quote(fromBson(obstacle.value))}`);
      const names = path.map(({ name }) => name);
      const replaced = path.at(-1)?.value ?? null;
      stages.push({ $replaceWith: withValue(names, toBson(value, { name: field, shape, timezone, replaced })) });
      if (update.current && comparesOnServer(replaced)) {
        unchanged.push({ $eq: [{ $ifNull: [valueAt(names), null] }, { $literal: replaced }] });
      }
    }
    if (stages.length === 0) return { current: toRecord(collection, document) };

    const filter = unchanged.length > 0 ? { ...byId(document._id), $expr: { $and: unchanged } } : byId(document._id);
    const written = await collection.write((target) =>
      target.findOneAndUpdate(filter, stages, { ...AS_STORED, returnDocument: 'after' }),
    );
    if (written) return { current: toRecord(collection, written) };
    if ((await collection.find(byId(document._id), { projection: { _id: 1 } })).length === 0) gone(update);
    return fail('stale', 'the document changed after it was read');
  });
}

/** An expression for the document with one value set. Unlike `$set`, it takes any name and fills in a null parent. */
function withValue(names: string[], value: unknown): unknown {
  return names.reduceRight<unknown>(
    (inner, name, depth) => ({
      $setField: { field: { $literal: name }, input: objectOrEmpty(valueAt(names.slice(0, depth))), value: inner },
    }),
    { $literal: value },
  );
}

/** An object's fields may come back in another order, which the server would take for a change. */
function comparesOnServer(value: unknown): boolean {
  if (isDate(value)) return !Number.isNaN(value.getTime());
  return !isDocument(value) && !Array.isArray(value) && !(value instanceof DBRef);
}

export function deleteDocuments(collection: GuardedCollection, targets: Target[]): Promise<Result<Written>[]> {
  return withDocuments(collection, targets, async (target, document) => {
    const { deletedCount } = await collection.write((documents) => documents.deleteOne(byId(document._id)));
    return deletedCount === 0 ? gone(target) : {};
  });
}
