import type { Operation } from '../hub/types';
import type { Instant, Key, Value, Values } from '../values/types';
import type { Delivery, WrittenState } from './delivery';

/** The stored shape of an entity and its parts. docs/glossary.md explains the words. */

/**
 * One real thing, such as a customer, with all the work that is pending for it. It is stored as one document, so that a
 * change and its deliveries are saved in one atomic write. Models, systems, spaces and endpoints are named by their
 * ids.
 */
export interface Entity {
  id: string;
  /** How often it has been stored. */
  rev: number;
  /** The store's name for the save that wrote this revision. */
  stamp?: string;
  model: string;
  transactionType: string;
  /** False for a placeholder: something has named its key, but no system has published it. */
  published: boolean;
  values: Record<string, StoredValue>;
  links: Link[];
  /** Its references' Related Data, as it was when this entity last changed. */
  related: RelatedItem[];
  deliveries: Delivery[];
  conflicts: OpenConflict[];
  followUps: FollowUp[];
  /**
   * The match and extra-key tags that this entity was created for. They go into the unique index, so that two readers
   * cannot both create an entity for the same values.
   */
  locks: string[];
  /** The events since it was loaded. Saving it moves them to the hub's history. */
  history: HistoryEvent[];
  /** An import has linked its keys. */
  isImported?: true;
  /** With `skipIndex`: its values were erased after delivery. */
  isForgotten?: true;
  /** The run that gathered its Related Data before its parent's record was merged. */
  gatheredEarlyIn?: string;
  /** For a nested child of a merged entity, `record` is the encoded key of the record that no longer listed it. */
  deleted?: Source & { space: string; withParent?: true; record?: string };
  /** The run of the undo that brought it back, though its source may still lack the record. */
  returnedBy?: string;
  /** The entity that replaced this one when the two turned out to be the same thing. */
  absorbedBy?: string;
  /** It has absorbed an entity that had keys, and records may still refer to those keys. */
  hasAbsorbed?: true;
  /** The ids of all the entities that it has absorbed, placeholders included. */
  formerIds?: string[];
  /** The entities that a person has unmerged from it, or has said that it is not. */
  apartFrom?: string[];
  /** When it last left another entity, or another left it. */
  unmergedAt?: number;
}

export interface Source {
  endpoint: string;
  system: string;
  /** The run of the undo that deleted the entity or brought it back. The source's own system is then told too. */
  undo?: string;
}

export interface StoredValue extends Source {
  value: Value;
  /** The record's `modifiedAt`, or else when the hub read it. */
  at: Instant;
  /** The entities in other hubs that it has passed through. It never goes back to one of them. */
  route?: string[];
  /** The run of the undo that put this value back. */
  restoredBy?: string;
  /** The absorbed entities that it came from, the first of which was its own. */
  mergedFrom?: string[];
  /** For a reference: the absorbed entities that lead to its target, the first of which its record named. */
  via?: string[];
}

/** The entity's record in one key space. */
export interface Link {
  space: string;
  system: string;
  /** Left out where the system gives no key, the subscriber keeps none, or another record has it now. */
  key?: Key;
  /** A nested child's key within its parent. */
  ownKey?: Key[];
  /** The `modifiedAt` of the parent record that last listed this nested child, or that first left it out. */
  listedAt?: Instant;
  /**
   * The encoded key of a nested child's parent, if the parent was not stored yet. It finds the child again after a
   * crash.
   */
  listedIn?: string;
  /** If its entity has a merge in its past: digests of the keys of each nested list's items, as last read or written. */
  items?: Record<string, string[]>;
  /**
   * Rises with every merge and write. A reader compares it before and after a read, to see if the read is out of date.
   */
  turn: number;
  observations: Observation[];
  /** In two-way sync, the hub's value that each observed value corresponds to. The system may have reformatted it. */
  sent?: Values;
  /** Digests of the fields that were written and are not read back. */
  written?: Record<string, string>;
  /** Digests of what the system showed in those fields after the write. Empty where that was exactly what was written. */
  echoed?: Record<string, string>;
  /** In two-way sync, the properties whose written value the system may still rewrite. */
  settling?: string[];
  /** The written fields of those `settling` properties that pass through expressions. */
  settlingFields?: WrittenState['fields'];
  /** In two-way sync, the last write, if the record was gone or unreadable when the hub tried to read it back. */
  unread?: WrittenState;
  /** In two-way sync, how often the system has rewritten a written value in the same way. */
  bounces?: Record<string, { written: Value; found: Value; count: number }>;
  /** A child that the hub created, and so may delete again if its family cannot be completed. */
  isMade?: true;
  /** Why the key no longer names the entity's live record. It is kept, so that the key is still recognised. */
  ended?: 'deleted' | 'inactive' | 'replaced' | 'merged';
  /** The record counts as inactive, but the last write to inactivate or reactivate it got no response. */
  mayBeActive?: true;
  /** Digests of the `delete-publish` record that deleted it, and of the record that the system still listed then. */
  deletion?: { digest: string; lingering?: string };
  /** The absorbed entities that it came from, the first of which was its own. */
  mergedFrom?: string[];
  /**
   * The record came to an entity that had values already. `own` has what the record itself said, where the entity may
   * say otherwise. `replaced` has the entity's values that gave way to the record's.
   */
  joined?: { own: Values; replaced: Record<string, StoredValue | null> };
  /** On an absorbed entity: a person's answer to the record's `duplicate` problem. */
  duplicate?: 'dismissed' | 'to-delete';
}

/** What one publisher last read of a record. */
export interface Observation {
  endpoint: string;
  seen: Values;
  /** For each reference whose key names an absorbed entity: that entity. `seen` has its survivor. */
  named?: Record<string, string>;
  extraKeys?: Record<string, string>;
  modifiedAt?: Instant;
  createdAt?: Instant;
  /**
   * Without a status, the record is only linked, because the hub wrote it. A `withheld` record may not be published.
   */
  status?: 'published' | 'indexed' | 'withheld';
  /** The last reading was an event that no read by key confirmed. */
  pushed?: true;
  /** The last reading did not come from a list, so a list may still show an older state. */
  isAhead?: true;
  /** The properties that were edited in this two-way record while its entity was deleted. */
  lateEdits?: string[];
  /** With `skipIndex`: a short digest of each value that `seen` has forgotten, so that an accident is noticed. */
  forgotten?: Record<string, string>;
  /** A digest of the record, for when `seen` does not have all of it, as with `skipIndex`. */
  digest?: string;
}

export interface RelatedItem {
  name: string;
  /** Without a system, the value is the hub's own. */
  system?: string;
  from?: string;
  value: Value;
}

/**
 * What started a piece of work. All work that follows from it keeps the cause, so that a sync knows what to wait for.
 */
export interface Cause {
  /** The endpoint whose work it is. */
  owner: string;
  since: number;
  /** Part of a backlog, which live changes overtake. */
  bulk: boolean;
  /** The publisher run. */
  run?: string;
}

/** A two-way system's value that differs from the hub's, until a person chooses. */
export interface OpenConflict extends StoredValue {
  property: string;
  space: string;
}

export interface SystemValue {
  system: string;
  value: Value;
}

/** It has no endpoint if the hub never took the value, or if an earlier release stored it. */
export type LoserSide = SystemValue & { endpoint?: string };

export interface Loser {
  property: string;
  kept: LoserSide;
  lost: LoserSide;
}

export interface Receipt {
  publisher: string;
  status: 'success' | 'error';
  operation: Operation;
  sourceKey?: Key;
  targetSystem: string;
  targetKey?: Key;
  error?: string;
}

/** Links on their way to another entity. A key has one owner at a time, so the follow-up holds them in between. */
export interface MovingLinks {
  links: Link[];
}

export interface Unmerged extends MovingLinks {
  /** The entity that leaves, and the values that it is to get. */
  entity: string;
  values: Entity['values'];
  /** The systems whose only record of the entity has left, so that every reference that was read there means it. */
  systems: string[];
}

/** What a change to this entity means for others. It is stored with the change, and cleared when done. */
export type Consequence =
  | { kind: 'parent'; parent: string; subscribers: { endpoint: string; depth: number }[] }
  | { kind: 'children' }
  | { kind: 'items' }
  | { kind: 'key'; space: string; replaced: boolean }
  /** With `folds`, its values fill the survivor's empty ones. */
  | ({ kind: 'absorbed'; folds?: true } & MovingLinks)
  | ({ kind: 'unmerged' } & Unmerged)
  | { kind: 'loser'; loser: Loser }
  | { kind: 'receipt'; receipt: Receipt };

export type FollowUp = Consequence & { id: string; cause: Cause; at: number };

export interface HistoryEvent {
  at: number;
  event:
    | 'published'
    | 'linked'
    | 'unlinked'
    | 'deleted'
    | 'returned'
    | 'absorbed'
    | 'merged'
    | 'unmerged'
    | 'conflict'
    | 'overtaken'
    | 'resolved'
    | 'undone'
    | 'written'
    | 'failed';
  endpoint?: string;
  operation?: Operation;
  /** Long texts are cut. */
  values?: Values;
  message?: string;
  workflow?: { id: string; run: string };
}
